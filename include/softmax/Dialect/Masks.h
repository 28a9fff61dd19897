// Where a mask makes a score -inf, in a kernel or in a launch.

#ifndef SOFTMAX_DIALECT_MASKS_H
#define SOFTMAX_DIALECT_MASKS_H

#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// Whether `value` is computed from a reduction of the kernel or launch that it
/// stands in. Such a condition is a result, and no mask.
bool waitsForReduction(Value value);

/// Builds whether a mask leaves `score` other than -inf. Null if it has no
/// mask. A sum with -inf is one only if `losesNaN`, as a NaN would survive it.
Value buildIsSeen(CodeBuilder &b, Value score, bool losesNaN);

/// Builds `score`, but -inf wherever an added mask is, whatever that is added
/// to.
Value applyAddedMasks(CodeBuilder &b, Value score);

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_MASKS_H
