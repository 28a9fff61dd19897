// A reshape of a dense tensor is the same memory, so it costs no copy.

#ifndef SOFTMAX_DIALECT_RESHAPES_H
#define SOFTMAX_DIALECT_RESHAPES_H

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::softmax {

inline Value lookThroughReshapes(Value tensor) {
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

/// The kernel's result that `returned` is a reshape of, if nothing else uses
/// it. The kernel writes a dense result's buffer under its own shape.
inline OpResult getReshapedResult(Value returned) {
  Value source = lookThroughReshapes(returned);
  bool matches = source.getDefiningOp<KernelOp>() && source.hasOneUse() &&
                 *source.user_begin() == returned.getDefiningOp();
  return matches ? cast<OpResult>(source) : nullptr;
}

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_RESHAPES_H
