// Feeds tensor cores through shared memory.

#ifndef SOFTMAX_LOWERING_PACK_STAGES_H
#define SOFTMAX_LOWERING_PACK_STAGES_H

#include "Support/Fragments.h"

namespace mlir::softmax {

void stageFactors(SweepOp sweep);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_PACK_STAGES_H
