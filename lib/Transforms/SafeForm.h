// `softmax.online` and `softmax.moments` as plain reductions.

#ifndef SOFTMAX_LIB_TRANSFORMS_SAFEFORM_H
#define SOFTMAX_LIB_TRANSFORMS_SAFEFORM_H

#include "KernelRewriter.h"

namespace mlir::softmax {

/// Builds the safe form of either op in front of it, and gives a value for each
/// of its results. `getShift` gives what to subtract from the score, given the
/// max. Where that is -inf, a weighted sum is still to be made 0.
SmallVector<Value>
buildSafeForm(Operation *op,
              function_ref<Value(ScalarBuilder &, Value)> getShift);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_SAFEFORM_H
