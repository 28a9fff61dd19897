// A short row spends its time on horizontal sums and on waiting for them. With
// a lane for each row there are none, but a tile is then a column. So buffers
// whose rows are contiguous are transposed into panels, a tile of rows each.

#ifndef SOFTMAX_LOWERING_PACK_PANELS_H
#define SOFTMAX_LOWERING_PACK_PANELS_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Copies the inputs of `row` in before its first sweep, and the outputs out
/// after its last.
void usePanels(LaunchOp launch, RangeOp row);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_PACK_PANELS_H
