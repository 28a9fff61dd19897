// Keeps wide loads for inputs that are aligned otherwise than the peeled row.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_SHIFTEDLOADS_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_SHIFTEDLOADS_H

#include "KernelToLoops/RowBlock.h"

namespace mlir::softmax {

/// Gives `tiles` their values of each such input. A worker loads the aligned
/// vector that starts within its tile, and takes the elements before that from
/// its neighbour.
///
/// The tiles of a warp must follow each other in memory, lane by lane and then
/// tile by tile, and the row must go on for a tile before and after them.
/// `isLastLane` and `warpHasWork` describe the worker.
void loadShiftedInputs(Scope &row, ArrayRef<Tile *> tiles, Value isLastLane,
                       Value warpHasWork);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_SHIFTEDLOADS_H
