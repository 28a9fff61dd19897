// Lets the rounds of a threshold pass over the parts of a row that have nothing
// left in their bracket.

#ifndef SOFTMAX_LOWERING_LAUNCH_CHUNKS_H
#define SOFTMAX_LOWERING_LAUNCH_CHUNKS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// A range with the tiling of `row`, over its tiles from `first` up to `last`.
Value buildPart(CodeBuilder &b, RangeOp row, Value first, Value last);

/// A lone worker's row in chunks. Each has a *top*, which none of its keys that
/// still matter exceeds.
class Chunks {
public:
  Chunks(CodeBuilder &b, RangeOp row, Type key);

  /// Leaves in the row only one chunk of every `step`.
  void reset(int64_t step) const;
  /// Combines the reductions that `reduce` builds along each chunk whose top
  /// reaches `least`: `maxima` of those, and then `sums`. The first is the
  /// chunk's new top.
  Values reduce(Value least, int64_t maxima, int64_t sums,
                function_ref<Values(Value axis)> reduce) const;
  /// A key, not under `least`, that the tops of `wanted` chunks reach.
  Value raise(Value least, Value most, Value wanted) const;
  /// The indices from the first chunk whose top reaches `least` to the last.
  std::pair<Value, Value> span(Value least) const;
  /// With the chunks' weights for tops: the bounds of the one in which their
  /// running sum exceeds `need`, or else of the last that has any, and what it
  /// must supply.
  Values locate(Value need) const;

private:
  Value reaches(Value number, Value least) const;

  CodeBuilder &b;
  mutable RangeOp row;
  Value size, count, tops;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_LAUNCH_CHUNKS_H
