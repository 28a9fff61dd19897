#ifndef SOFTMAX_LOWERING_SWEEPS_KEEP_H
#define SOFTMAX_LOWERING_SWEEPS_KEEP_H

#include "Support/Cut.h"
#include "softmax/Schedule/RowTiling.h"

namespace mlir::softmax {

/// Spares the later sweeps of a range from computing a score's exponentials
/// again or, if they need none, the score itself or another costly value.
class Keeper {
public:
  /// Looks at the program before it is cut.
  explicit Keeper(RangeOp range);

  void keep(MutableArrayRef<Piece> sweeps);

private:
  Value allocateSlots(Slots slots, bool isForIndices);
  StoreOp findSpareOutput(MutableArrayRef<Piece> sweeps);
  Values locate(CodeBuilder &b, Value leading);

  RangeOp range;
  LaunchOp launch;
  const Tiling &tiling;
  /// Either may be null. The op is blocked.
  SplitExpOp split;
  OnlineOp online;
  Value score;
  /// With their axes. The last that two sweeps need stands for the score.
  SmallVector<std::pair<Value, Values>, 1> candidates;
  /// The score's axes other than the range.
  Values otherAxes;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SWEEPS_KEEP_H
