// The derivative of the loss by one value of a kernel.

#ifndef SOFTMAX_LIB_TRANSFORMS_GRADIENT_COTANGENT_H
#define SOFTMAX_LIB_TRANSFORMS_GRADIENT_COTANGENT_H

#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// It is `value` where all of `conditions` hold, and otherwise 0. They are
/// applied as late as possible, so that a branch which was not taken adds
/// nothing even if its derivative is infinite or NaN.
struct Cotangent {
  Value value;
  Values conditions;

  Cotangent with(Value other) const { return {other, conditions}; }
  Cotangent where(Value condition) const;
  /// Moves into `value` the conditions that `picks` accepts.
  Cotangent apply(CodeBuilder &b, function_ref<bool(Value)> picks) const;
  Value applyAll(CodeBuilder &b) const;
  Cotangent add(CodeBuilder &b, const Cotangent &other) const;
};

/// Cotangents of 16-bit floats are f32.
Type getCotangentType(Type type);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_GRADIENT_COTANGENT_H
