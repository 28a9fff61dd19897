// Answers `softmax.maybe` by interval arithmetic, emitted as code.

#ifndef SOFTMAX_LOWERING_STRIP_BOUNDS_H
#define SOFTMAX_LOWERING_STRIP_BOUNDS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

struct BoundedAnswer {
  /// False only if the condition is false wherever the windows of its axes lie.
  /// Null if their bounds can never tell.
  Value maybe;
  /// Whether each part of the condition had a say in that.
  bool coversAll;
};

/// With `mayVisit`, an integer of one axis, such as a document's number, is
/// bounded by computing it throughout that axis's window.
BoundedAnswer answerFromBounds(MaybeOp op, const Variance &variance,
                               bool mayVisit);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_STRIP_BOUNDS_H
