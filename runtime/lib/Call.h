// How the runtime reports a failure.

#ifndef SOFTMAX_RUNTIME_CALL_H
#define SOFTMAX_RUNTIME_CALL_H

#include "softmax/Runtime.h"

namespace softmax::runtime {

/// Fails `call`, unless it has failed already.
[[gnu::format(printf, 3, 4)]] void
fail(SoftmaxRtCall *call, SoftmaxStatus status, const char *format, ...);

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_CALL_H
