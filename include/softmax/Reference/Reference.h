// The oracle: a program as plain f64 loops, with the error that it is allowed.

#ifndef SOFTMAX_REFERENCE_REFERENCE_H
#define SOFTMAX_REFERENCE_REFERENCE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// Does in place what `--softmax-reference` describes. Result r becomes results
/// 2r, the expected value, and 2r + 1, a finite bound on the absolute error.
/// Scalars become tensors of rank 0. Calls must have been inlined.
LogicalResult makeReference(func::FuncOp function, bool onlineDrift = false);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Reference/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_REFERENCE_REFERENCE_H
