// Moves what varies along an axis into loops over narrower axes.
//
// Only a *sink* needs a place in a loop: a reduction along the axis, or a write
// that varies along it. Neighbouring sinks share a loop until one needs what
// another gives. Each loop computes anew whatever its sinks need.

#ifndef SOFTMAX_LOWERING_SUPPORT_CUT_H
#define SOFTMAX_LOWERING_SUPPORT_CUT_H

#include "Support/Slices.h"

namespace mlir::softmax {

/// One of the loops, and its copy of each op and value that it needed.
struct Piece {
  Operation *loop;
  IRMapping copies;
};

/// Builds a sweep or a strip, with an empty body, that is to hold `ops`.
using LoopMaker = function_ref<Operation *(CodeBuilder &b, TypeRange results,
                                           ArrayRef<Operation *> ops)>;

/// Gives the loops in order. The ops that they copied stay, but for the sinks.
SmallVector<Piece> cut(Value axis, LoopMaker makeLoop);

/// Visits the ranges of a launch, outermost first, while `visit` cuts them and
/// so copies those that come later.
void forEachRange(LaunchOp launch, function_ref<void(RangeOp)> visit);

/// The sweeps of `range` in the order of the program.
SmallVector<SweepOp> listSweeps(RangeOp range);

/// The loop around an op that runs along `axis`, or else the op itself.
inline Operation *getWholeOp(Operation *op, Value axis) {
  return isa<BlockArgument>(axis) ? axis.getParentBlock()->getParentOp() : op;
}

/// Erases the ops that vary along `axis` and have unused results.
void eraseUnused(Value axis);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_CUT_H
