// Keeps wide loads for inputs that are aligned otherwise than the peeled row.

#ifndef SOFTMAX_LOWERING_VECTORIZE_SHIFTEDLOADS_H
#define SOFTMAX_LOWERING_VECTORIZE_SHIFTEDLOADS_H

#include "Vectorize/Memory.h"

namespace mlir::softmax {

/// Gives the bits at `places`, which are those of the shiftable tiles of
/// `window`. A worker loads the aligned vector that starts within its tile, and
/// takes the elements before that from its neighbour.
Values loadShifted(CodeBuilder &b, const Memory &memory, ArrayRef<Place> places,
                   const Window &window);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_SHIFTEDLOADS_H
