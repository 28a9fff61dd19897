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

/// Bytes between two pages that cannot be touched.
class GuardedMemory {
public:
  /// The memory starts at a multiple of `alignment`, and ends as near to the
  /// second guard as that allows.
  static llvm::Expected<std::shared_ptr<GuardedMemory>>
  create(int64_t bytes, int64_t alignment);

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
