// The derivatives of the ops of `arith` and `math` on floats.

#ifndef SOFTMAX_LIB_TRANSFORMS_GRADIENT_DERIVATIVES_H
#define SOFTMAX_LIB_TRANSFORMS_GRADIENT_DERIVATIVES_H

#include "Cotangent.h"

namespace mlir::softmax {

/// Whether the derivative of `op` is 0 wherever it has one.
bool isPiecewiseConstant(Operation *op);

/// What the cotangent of an element-wise op's result adds to that of `operand`,
/// in one instance. Nothing if no derivative of the op is known.
std::optional<Cotangent> pullBack(CodeBuilder &b, OpOperand &operand,
                                  const Cotangent &result);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_GRADIENT_DERIVATIVES_H
