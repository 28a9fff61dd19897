#include "Call.h"

#include <cstdarg>
#include <cstdio>
#include <string>
#include <string_view>

void softmax::runtime::fail(SoftmaxRtCall *call, SoftmaxStatus status,
                            const char *format, ...) {
  if (call->failed)
    return;
  call->failed = status;
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(call->error, sizeof(call->error), format, arguments);
  va_end(arguments);
}

void softmaxRtFail(SoftmaxRtCall *call, const char *message, int64_t first,
                   int64_t second) {
  std::string text;
  for (std::string_view rest = message; !rest.empty();) {
    std::string_view field = rest.substr(0, 3);
    if (field == "{0}" || field == "{1}") {
      text += std::to_string(field == "{0}" ? first : second);
      rest.remove_prefix(field.size());
    } else {
      text += rest.front();
      rest.remove_prefix(1);
    }
  }
  softmax::runtime::fail(call, SOFTMAX_INVALID_ARGUMENT, "%s", text.c_str());
}
