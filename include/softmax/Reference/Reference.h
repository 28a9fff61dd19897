// The oracle: a program as plain loops, with the error that it is allowed.

#ifndef SOFTMAX_REFERENCE_REFERENCE_H
#define SOFTMAX_REFERENCE_REFERENCE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// Does in place what `--softmax-reference` describes. Result r becomes results
/// 2r, the expected value, and 2r + 1, a finite bound on the absolute error.
/// Scalars become tensors of rank 0. Calls must have been inlined, and TOSA
/// lowered.
LogicalResult makeReference(func::FuncOp function, bool onlineDrift = false);

/// Turns a function that `makeReference` made, the only one of its module, into
/// loops on buffers of any strides. Its results follow its arguments.
LogicalResult lowerReferenceToLoops(func::FuncOp function);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Reference/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_REFERENCE_REFERENCE_H
