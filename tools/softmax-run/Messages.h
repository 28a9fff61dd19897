// Errors and notes for the user.

#ifndef SOFTMAX_RUN_MESSAGES_H
#define SOFTMAX_RUN_MESSAGES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::softmax::runner {

template <typename... Values>
llvm::Error makeError(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// Says what `error`, if there is one, is about.
inline llvm::Error about(const llvm::Twine &subject, llvm::Error error) {
  if (!error)
    return error;
  return makeError("{0}: {1}", subject.str(), toString(std::move(error)));
}

/// The user's text in quotes, cut short and with control characters escaped.
std::string quote(llvm::StringRef text);

/// Such as "1 value" or "3 values".
std::string countOf(int64_t count, llvm::StringRef noun);

/// As `%g`, with no sign on a NaN.
std::string formatNumber(double value, int digits = 6);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_MESSAGES_H
