// Stores the values that several strips of a block would each compute.

#ifndef SOFTMAX_LOWERING_STRIP_STASHES_H
#define SOFTMAX_LOWERING_STRIP_STASHES_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Those are costly scores, which the max and then the exponentials need, and
/// whatever enters or leaves a tiled product.
void stashSharedValues(SweepOp sweep);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_STRIP_STASHES_H
