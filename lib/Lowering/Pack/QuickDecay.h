// Takes a score to its exponent in one instruction, where rounding is allowed.

#ifndef SOFTMAX_LOWERING_PACK_QUICKDECAY_H
#define SOFTMAX_LOWERING_PACK_QUICKDECAY_H

#include "Support/Fragments.h"

namespace mlir::softmax {

/// Leaves `decay` alone unless it has `bits`, and follows a max of its score.
void quicken(DecayOp decay);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_PACK_QUICKDECAY_H
