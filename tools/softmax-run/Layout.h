// Where a tensor's elements lie in its memory.

#ifndef SOFTMAX_RUN_LAYOUT_H
#define SOFTMAX_RUN_LAYOUT_H

#include "HostMemory.h"

#include "softmax/Driver/Signature.h"
#include "softmax/Runtime.h"

#include "llvm/Support/Error.h"

namespace mlir::softmax::runner {

/// Refuses a shape past the limits on rank and element count.
llvm::Error checkLimits(llvm::ArrayRef<int64_t> shape);

/// Counts are in elements.
struct Layout {
  /// Its shape is static and within the limits.
  ValueType type;
  /// Whether the first index varies fastest, as in Fortran.
  bool transposed = false;
  /// Unused elements before the lowest address, and after each run of the index
  /// that varies fastest.
  int64_t offset = 0;
  int64_t pad = 0;
  /// Unless empty, these stand in place of `transposed` and `pad`.
  llvm::SmallVector<int64_t, 4> strides;
  GuardedMemory::Fit fit = GuardedMemory::Fit::Aligned;

  int64_t getElementBytes() const { return getByteSize(type.element); }
  int64_t getNumElements() const;
  llvm::SmallVector<int64_t, 4> getStrides() const;
  /// From the start of the memory to the end of the highest element.
  int64_t getBytes() const;
  /// The view of a tensor whose memory starts at `memory`.
  SoftmaxRtBuffer getBuffer(char *memory) const;
  /// The same elements, numbered in the order of their addresses.
  Layout sortByAddress() const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_LAYOUT_H
