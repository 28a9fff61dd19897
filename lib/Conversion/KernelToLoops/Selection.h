// The best elements of a short row, by a SIMD search for each. Keeping a sorted
// list would mispredict a branch for most elements.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_SELECTION_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_SELECTION_H

#include "KernelToLoops/RowBlock.h"

namespace mlir::softmax {

/// Hands `take` the value and index at each rank below `count`, in the order of
/// `ranksBefore`, for as long as the row lasts. `block` must be the whole row.
void selectBest(Scope &row, RowBlock &block, Value ranked, Value count,
                function_ref<void(Value rank, const Values &entry)> take);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_SELECTION_H
