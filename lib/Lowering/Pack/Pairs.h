// Has products of bf16 take two terms at a time, as a dot instruction does:
//
//   contract a[i, d], b[j, d] over d
//     =>  contract (a[i, 2t], a[i, 2t + 1]), (b[j, 2t], b[j, 2t + 1]) over t

#ifndef SOFTMAX_LIB_LOWERING_PACK_PAIRS_H
#define SOFTMAX_LIB_LOWERING_PACK_PAIRS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// `work` is the first op of a block's work. Copies go in front of it.
void pairProducts(SweepOp sweep, Operation *work);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_LOWERING_PACK_PAIRS_H
