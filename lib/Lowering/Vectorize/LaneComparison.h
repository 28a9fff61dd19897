// Compares a scalar with an index that steps by one from lane to lane, as masks
// do. The lanes' own numbers are compared in 32 bits, where indices would take
// twice the vectors and then need packing.

#ifndef SOFTMAX_LOWERING_VECTORIZE_LANECOMPARISON_H
#define SOFTMAX_LOWERING_VECTORIZE_LANECOMPARISON_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// A comparison in which one side is the axis with lanes, or its negative, plus
/// and minus values that have none.
struct LaneComparison {
  static std::optional<LaneComparison> match(arith::CmpIOp op, Value axis,
                                             const Variance &variance);

  /// `values` are those of `scalars`. The first lane lies `place` after
  /// `index`, and all lie within `reach` of that. Tiles that agree in those two
  /// share all but the last instruction.
  Value build(CodeBuilder &b, Value index, int64_t place, int64_t lanes,
              int64_t reach, Values values) const;

  /// The terms of the side with lanes, and last the other side.
  Values scalars;
  SmallVector<bool> isSubtracted;
  bool rises = true;
  /// The operand that has lanes.
  unsigned side = 0;
  arith::CmpIPredicate predicate = {};
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_LANECOMPARISON_H
