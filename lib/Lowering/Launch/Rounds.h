// Collectives that narrow their answer down in rounds of ordinary sums.

#ifndef SOFTMAX_LOWERING_LAUNCH_ROUNDS_H
#define SOFTMAX_LOWERING_LAUNCH_ROUNDS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// A row's operands along one range.
struct Weighted {
  Value axis, key, weight;
};

struct Rounds {
  /// Along the row's own range, which is read once.
  Weighted whole;
  /// Builds the operands again along another range.
  function_ref<Weighted(Value axis)> read;
  /// Whether all that run in step have the same row. They can then stop when
  /// they have their answer, and read only where it may lie.
  bool isUniform;

  /// The results of `softmax.threshold`, or without `needsIndex` just the
  /// first.
  Values findThreshold(CodeBuilder &b, Value amount, bool isShare,
                       bool needsIndex) const;
  /// Those of `softmax.search`.
  Values search(CodeBuilder &b, Value amount, bool isShare) const;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_LAUNCH_ROUNDS_H
