// Keeps a fork from copying the compiler in the middle of its work.

#ifndef SOFTMAX_JIT_FORKGUARD_H
#define SOFTMAX_JIT_FORKGUARD_H

namespace mlir::softmax {

/// A fork waits until no other thread has one, so a lock that is only taken
/// under a guard is free in the child. A thread may have one at a time.
class ForkGuard {
public:
  ForkGuard();
  ForkGuard(const ForkGuard &) = delete;
  ForkGuard &operator=(const ForkGuard &) = delete;
  ~ForkGuard();
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_FORKGUARD_H
