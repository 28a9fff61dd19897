// Keeps masks and ragged ends out of the main path of tensor cores.

#ifndef SOFTMAX_LOWERING_STRIP_CLEAR_H
#define SOFTMAX_LOWERING_STRIP_CLEAR_H

#include "Support/Fragments.h"

namespace mlir::softmax {

void separateClearBlocks(SweepOp sweep);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_STRIP_CLEAR_H
