// The lists of a top-k, where several workers have one each.

#ifndef SOFTMAX_LOWERING_DISTRIBUTE_LISTS_H
#define SOFTMAX_LOWERING_DISTRIBUTE_LISTS_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Has all that comes after `offer` read the best of every worker's list.
void mergeLists(OfferOp offer);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DISTRIBUTE_LISTS_H
