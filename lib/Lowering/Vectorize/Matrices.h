// Builds a product on tensor cores.

#ifndef SOFTMAX_LOWERING_VECTORIZE_MATRICES_H
#define SOFTMAX_LOWERING_VECTORIZE_MATRICES_H

#include "Support/Fragments.h"
#include "Vectorize/Evaluator.h"

namespace mlir::softmax {

/// Defines the 16 columns of the result around `point`, for all rows.
void multiplyMatrices(CodeBuilder &b, const Grid &grid, Evaluator &evaluator,
                      ContractOp contract, const Point &point);

/// Checks that a staged access, or a product that reads one, has that form.
LogicalResult verifyStaged(Operation *op, const Variance &variance);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_MATRICES_H
