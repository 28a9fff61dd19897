// The blocked form of `softmax.online` and `softmax.moments`, within one block.

#ifndef SOFTMAX_LOWERING_DECOMPOSE_BLOCKED_H
#define SOFTMAX_LOWERING_DECOMPOSE_BLOCKED_H

#include "softmax/Dialect/Axes.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::softmax {

/// What took the place of one `softmax.online`.
struct Expansion {
  Values results;
  /// The stores that keep its values for a later sweep, each with what it would
  /// store if every score of the block were -inf.
  SmallVector<std::pair<StoreOp, double>> kept;
};

/// Replaces `op` by a max, exponentials and sums, and leaves `b` after them.
/// Any `softmax.split_exp` under its max gets those exponentials.
Expansion expandBlocked(CodeBuilder &b, OnlineOp op, const Variance &variance);

/// Replaces `op` by a block's step from `state`, which is its results so far.
/// The exponentials lie under the running max, so one multiply-add both
/// rescales a sum and extends it.
Values expandUnderRunningMax(CodeBuilder &b, OnlineOp op, const Values &state,
                             const Variance &variance);

/// Replaces `op` by its maxima, exponentials and sums.
void expandMoments(MomentsOp op);

/// Has an op that is not blocked do what `hides` says, by a select on weights.
void hideWeights(OnlineOp op);

/// Replaces `op` by the exponential under its own max.
void expandSplitExp(SplitExpOp op);

/// m - m is 0 or NaN, so its exponential is one addition away.
void foldExpOfZero(math::ExpOp op);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DECOMPOSE_BLOCKED_H
