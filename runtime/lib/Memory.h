#ifndef SOFTMAX_RUNTIME_MEMORY_H
#define SOFTMAX_RUNTIME_MEMORY_H

#include <cstdint>

namespace softmax::runtime {

/// Host memory on a cache line's boundary, for `std::free`; null if there is
/// none.
void *allocateAligned(int64_t bytes);

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_MEMORY_H
