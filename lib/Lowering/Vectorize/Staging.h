// Copies the right factors of tensor cores into shared memory.

#ifndef SOFTMAX_LOWERING_VECTORIZE_STAGING_H
#define SOFTMAX_LOWERING_VECTORIZE_STAGING_H

#include "Vectorize/Evaluator.h"

namespace mlir::softmax {

/// Where an element lies in a staged buffer, as `softmax.await` describes.
Value locateStaged(CodeBuilder &b, Value buffer, Value stage, Value row,
                   Value column);

/// An aligned load goes there straight from memory, and no thread waits for it.
void storeStaged(CodeBuilder &b, const Grid &grid, Evaluator &evaluator,
                 StoreOp op);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_STAGING_H
