// The gradient of one kernel.

#ifndef SOFTMAX_LIB_TRANSFORMS_GRADIENT_ADJOINT_H
#define SOFTMAX_LIB_TRANSFORMS_GRADIENT_ADJOINT_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// For a tensor, tensors of its shape that add up to its cotangent. For a
/// scalar they have rank 0.
using Contributions = DenseMap<Value, Values>;

/// Builds at `outside` the kernels that take `cotangents`, one for each result
/// or null, back to what `kernel` reads of `active`. They read its results from
/// `firstSaved` on.
LogicalResult buildAdjoint(KernelOp kernel, unsigned firstSaved,
                           ArrayRef<Value> cotangents,
                           const DenseSet<Value> &active, OpBuilder &outside,
                           Contributions &contributions);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_GRADIENT_ADJOINT_H
