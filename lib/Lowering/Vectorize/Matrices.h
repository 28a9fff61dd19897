// Builds a product on tensor cores.

#ifndef SOFTMAX_LOWERING_VECTORIZE_MATRICES_H
#define SOFTMAX_LOWERING_VECTORIZE_MATRICES_H

#include "Support/Fragments.h"
#include "Vectorize/Evaluator.h"

namespace mlir::softmax {

/// The product on tensor cores that gives the result of `op`: itself, or one
/// that is chained to it. Null if there is none.
ContractOp getMatrixProduct(Operation *op, const Variance &variance);

/// Defines the 16 columns of the result of such an op around `point`, for all
/// rows.
void multiplyMatrices(CodeBuilder &b, const Grid &grid, Evaluator &evaluator,
                      Operation *op, const Point &point);

/// Checks that a staged access, or a product that reads one, has that form.
LogicalResult verifyStaged(Operation *op, const Variance &variance);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_MATRICES_H
