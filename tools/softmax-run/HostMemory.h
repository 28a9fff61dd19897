// Memory on the host in which a stray access is caught.

#ifndef SOFTMAX_RUN_HOSTMEMORY_H
#define SOFTMAX_RUN_HOSTMEMORY_H

#include "llvm/Support/Error.h"
#include "llvm/Support/Memory.h"

#include <memory>

namespace mlir::softmax::runner {

/// Refuses to go on if the machine cannot spare `bytes`. A mapping would
/// succeed all the same, and the process be killed when it touched the pages.
llvm::Error checkMemoryIsAvailable(double bytes);

/// Bytes between two guards, which are pages that cannot be touched.
class GuardedMemory {
public:
  /// Where the bytes lie.
  enum class Fit : uint8_t {
    /// From a cache line's boundary to as near the second guard as that allows.
    Aligned,
    /// Right before the second guard.
    Tight,
    /// Right after the first.
    Front
  };

  static llvm::Expected<std::shared_ptr<GuardedMemory>> create(int64_t bytes,
                                                               Fit fit);

  char *data() const { return start; }
  /// Everything between the guards.
  llvm::MutableArrayRef<char> getPages() const { return pages; }
  llvm::Error makeReadOnly();

private:
  llvm::sys::OwningMemoryBlock mapping;
  llvm::MutableArrayRef<char> pages;
  char *start = nullptr;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_HOSTMEMORY_H
