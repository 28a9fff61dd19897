// Keeps the terms that a mask hides out of sums of products, at no cost to the
// others.

#ifndef SOFTMAX_LIB_LOWERING_DECOMPOSE_HIDDEN_H
#define SOFTMAX_LIB_LOWERING_DECOMPOSE_HIDDEN_H

#include "Support/Products.h"

namespace mlir::softmax {

/// The sum of the products where `buildWhere` holds, given that `lhs` or `rhs`
/// is 0 elsewhere. A register tile has no time for a mask, and a hidden term
/// can only have done harm if a sum is NaN, so only then is it applied.
Value buildTiledSum(CodeBuilder &b, Value lhs, Value rhs, Value axis,
                    function_ref<Value()> buildWhere);

/// The factor of a tiled product that has all the axes of its `where`, or null.
OpOperand *findMaskableFactor(ContractOp contract, const Variance &variance);

/// Moves the `where` of the product into that factor.
void maskFactor(OpOperand &factor);

/// Builds, at the end of the body, whether a block adds anything to the sweep's
/// sums and outputs. Null if masks do not hide them all.
MaybeOp askWhetherBlockAdds(SweepOp sweep);

/// Puts the rest of the sweep's body under that test.
void guardBlock(MaybeOp test);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_LOWERING_DECOMPOSE_HIDDEN_H
