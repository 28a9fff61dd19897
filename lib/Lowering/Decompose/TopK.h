// `softmax.top_k`: each worker keeps its best k in a sorted private list. Few
// elements beat the list's last entry, so most tiles cost one comparison.

#ifndef SOFTMAX_LOWERING_DECOMPOSE_TOPK_H
#define SOFTMAX_LOWERING_DECOMPOSE_TOPK_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// Empties the list before `offer` first runs, and spares it what work it can.
/// `blockMax` is null, or the max of its values in the current block.
void decomposeOffer(OfferOp offer, Value blockMax);

/// The most ranks that are best served with no floor found beforehand.
int64_t countFewRanks(const Tiling &tiling);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DECOMPOSE_TOPK_H
