// The runtime's own threads.

#ifndef SOFTMAX_RUNTIME_POOL_H
#define SOFTMAX_RUNTIME_POOL_H

#include "softmax/Runtime.h"

namespace softmax::runtime {

/// Calls `body` with index 0, while helpers call it with other indices below
/// `count`. An index that no helper has begun by then is left out, so the call
/// never waits for a thread that other work keeps off its core. One call at a
/// time gets helpers.
void runWithHelpers(int32_t count, SoftmaxRtBody body, void *job);

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_POOL_H
