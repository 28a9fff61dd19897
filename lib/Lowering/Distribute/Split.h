// Cuts long rows into slices that run apart.

#ifndef SOFTMAX_LOWERING_DISTRIBUTE_SPLIT_H
#define SOFTMAX_LOWERING_DISTRIBUTE_SPLIT_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Replaces `launch` by one for each sweep of `row` that reduces, and one for
/// the rest. Each starts by combining the partial results of those before it,
/// which lie in a workspace. The new launches are returned.
SmallVector<LaunchOp> splitRows(LaunchOp launch, RangeOp row);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DISTRIBUTE_SPLIT_H
