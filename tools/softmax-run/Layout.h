// Where a tensor's elements lie in its memory.

#ifndef SOFTMAX_RUN_LAYOUT_H
#define SOFTMAX_RUN_LAYOUT_H

#include "softmax/Jit/Signature.h"
#include "softmax/Runtime.h"

#include "llvm/Support/Error.h"

namespace mlir::softmax::runner {

/// Refuses a shape past the limits on rank and element count.
llvm::Error checkLimits(llvm::ArrayRef<int64_t> shape);

/// Counts are in elements. A "line" is a run of neighbours in memory: a row,
/// unless the layout is transposed.
struct Layout {
  /// Its shape is static and within the limits.
  ValueType type;
  /// Whether the first index varies fastest, as in Fortran.
  bool transposed = false;
  /// Unused elements before the first line, and between lines.
  int64_t offset = 0;
  int64_t pad = 0;
  /// Whether the last element ends a page, instead of the memory starting on a
  /// cache line.
  bool tight = false;

  int64_t getElementBytes() const { return getByteSize(type.element); }
  int64_t getNumElements() const;
  int64_t getLineLength() const;
  int64_t getNumLines() const;
  /// From the start of the memory to the end of the last element.
  int64_t getBytes() const;
  /// The view of a tensor whose memory starts at `memory`.
  SoftmaxRtBuffer getBuffer(char *memory) const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_LAYOUT_H
