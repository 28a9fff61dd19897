// Moves four tiles at once, if the lanes of each lie far apart but the tiles
// lie side by side. Each lane's four elements are then one vector in memory.

#ifndef SOFTMAX_LOWERING_VECTORIZE_TRANSPOSED_H
#define SOFTMAX_LOWERING_VECTORIZE_TRANSPOSED_H

#include "Support/Buffers.h"
#include "Vectorize/Memory.h"

namespace mlir::softmax {

/// `first` is the first tile's place, whose lanes are a multiple of four.
Values loadTransposed(CodeBuilder &b, const Memory &memory, const Place &first);
void storeTransposed(CodeBuilder &b, const Memory &memory, const Place &first,
                     const Values &bits);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_TRANSPOSED_H
