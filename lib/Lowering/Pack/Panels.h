// A short row spends its time on horizontal sums and on waiting for them. With
// a lane for each row there are none, but a tile is then a column. So inputs
// whose rows are contiguous are transposed into panels, a tile of rows each.

#ifndef SOFTMAX_LOWERING_PACK_PANELS_H
#define SOFTMAX_LOWERING_PACK_PANELS_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Copies the inputs of `row` in before its first sweep. An output is written
/// once, and its store transposes it.
void usePanels(LaunchOp launch, RangeOp row);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_PACK_PANELS_H
