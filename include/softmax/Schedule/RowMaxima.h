// Finds the values that are proportional to the exponential of a score.

#ifndef SOFTMAX_SCHEDULE_ROWMAXIMA_H
#define SOFTMAX_SCHEDULE_ROWMAXIMA_H

#include "softmax/Dialect/AxisAnalysis.h"

namespace mlir::softmax {

/// A score whose max along the row the kernel computes.
struct RowMax {
  Value score, max;
  /// Values of the shape exp(score - r) * c, where r derives from the max and
  /// both r and c are fixed for the row. Only the outermost are listed.
  SmallVector<Value> proportional;
  /// The precision that the exponentials need, if less than their type's.
  IntegerAttr bits;
};

/// In the order of the kernel's body.
SmallVector<RowMax> findRowMaxima(KernelOp kernel,
                                  const AxisAnalysis &analysis);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_ROWMAXIMA_H
