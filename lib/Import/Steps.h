// The steps of `--convert-linalg-to-softmax`, in their order.

#ifndef SOFTMAX_LIB_IMPORT_STEPS_H
#define SOFTMAX_LIB_IMPORT_STEPS_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::softmax {

/// Makes plain constants of `ml_program` globals and `dense_resource`s.
LogicalResult inlineConstants(ModuleOp module);

/// Patterns that resolve sizes, and the tests and reshapes that depend on them.
void populateShapeCodePatterns(RewritePatternSet &patterns);

/// Turns each `cf.assert` outside linalg into a `softmax.require`.
void convertAssertions(ModuleOp module);

/// Keeps a linalg op's indices such as `i + k` within their operands, whether
/// or not it becomes a kernel.
void checkCompoundIndices(ModuleOp module);

/// Replaces `op` by a kernel, or leaves it and says why in a remark.
void convertLinalgOp(linalg::LinalgOp op);

/// Replaces `op` by a kernel that copies, if it is a cast or a reshape that
/// only adds or drops dimensions of size 1. Fusion makes indices of those.
void convertView(Operation *op);

/// Drops those that guard a read in a linalg op that stays, as the next step
/// guards every read.
LogicalResult removeAssertions(linalg::LinalgOp op);

/// Keeps the linalg and tensor ops that stay within their tensors.
void checkBounds(ModuleOp module);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_IMPORT_STEPS_H
