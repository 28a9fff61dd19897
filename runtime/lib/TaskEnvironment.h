// The state of the processor that CPU kernels run in.

#ifndef SOFTMAX_RUNTIME_TASKENVIRONMENT_H
#define SOFTMAX_RUNTIME_TASKENVIRONMENT_H

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace softmax::runtime {

/// While it lasts, results round to nearest, nothing traps, and subnormal
/// results, which can cost a hundred cycles each, are zero. The whole mode is
/// set, so that a row's bits do not depend on which thread it falls to.
class TaskEnvironment {
public:
  TaskEnvironment(const TaskEnvironment &) = delete;
  TaskEnvironment &operator=(const TaskEnvironment &) = delete;

#if defined(__x86_64__)
  TaskEnvironment() : saved(_mm_getcsr()) {
    // The caller's sticky flags stay: a write that changes them is slow.
    _mm_setcsr((saved & _MM_EXCEPT_MASK) | _MM_MASK_MASK | _MM_FLUSH_ZERO_ON);
  }
  ~TaskEnvironment() {
    _mm_sfence(); // Non-temporal stores are not otherwise ordered.
    _mm_setcsr(saved);
  }

private:
  unsigned saved;
#elif defined(__aarch64__)
  TaskEnvironment() {
    constexpr uint64_t kFlushToZero = uint64_t(1) << 24;
    asm volatile("mrs %0, fpcr" : "=r"(saved));
    asm volatile("msr fpcr, %0" : : "r"(kFlushToZero) : "memory");
  }
  ~TaskEnvironment() { asm volatile("msr fpcr, %0" : : "r"(saved) : "memory"); }

private:
  uint64_t saved;
#else
#error "The runtime supports x86-64 and AArch64."
#endif
};

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_TASKENVIRONMENT_H
