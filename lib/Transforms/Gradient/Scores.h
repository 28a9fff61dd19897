#ifndef SOFTMAX_LIB_TRANSFORMS_GRADIENT_SCORES_H
#define SOFTMAX_LIB_TRANSFORMS_GRADIENT_SCORES_H

#include "softmax/Dialect/AxisAnalysis.h"

namespace mlir::softmax {

/// The results of a kernel's reductions that were too many to save, as
/// attention's scores are. The backward pass stores nothing of their size.
struct Scores {
  explicit Scores(KernelOp kernel);

  /// Whether a value along these axes has the size of any such result.
  bool areSpannedBy(AxisSet others) const;
  /// Whether it has the rows and the columns of one that is a matrix product.
  bool isMatrix(AxisSet others) const;

  /// Of the matrix products: the axes of rows and columns, and all axes.
  AxisSet sides, axes;

private:
  SmallVector<AxisSet, 1> results, matrices;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_GRADIENT_SCORES_H
