// Answers `softmax.maybe` by interval arithmetic, emitted as code.

#ifndef SOFTMAX_LOWERING_STRIP_BOUNDS_H
#define SOFTMAX_LOWERING_STRIP_BOUNDS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// Builds a test that is false only if the condition of `op` is false wherever
/// the windows of its axes lie. Null if their bounds can never tell.
Value answerFromBounds(MaybeOp op, const Variance &variance);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_STRIP_BOUNDS_H
