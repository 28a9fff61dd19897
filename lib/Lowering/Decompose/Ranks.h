// Many of the best values of a row on a CPU.

#ifndef SOFTMAX_LOWERING_DECOMPOSE_RANKS_H
#define SOFTMAX_LOWERING_DECOMPOSE_RANKS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// Has `offer` only collect what reaches its exact floor, and sorts that into
/// its lists after `whole`, which is the sweep around it.
void collectAndRank(OfferOp offer, Operation *whole);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DECOMPOSE_RANKS_H
