// What a plan means for each axis of its kernel.

#ifndef SOFTMAX_LOWERING_LAUNCH_RANGES_H
#define SOFTMAX_LOWERING_LAUNCH_RANGES_H

#include "Support/RowSpace.h"

namespace mlir::softmax {

/// The row's axis. `head` is null unless rows are peeled.
RangeOp buildRowRange(CodeBuilder &b, const RowSpace &rows, Value head);

/// The indices of a batch axis in the tile with that number, or just the index
/// if a unit has no more.
Value buildBatchTile(CodeBuilder &b, const RowSpace &rows, unsigned axis,
                     Value number);

/// An axis of a product's inner sums.
Value buildDepthRange(CodeBuilder &b, const RowSpace &rows, unsigned axis);

/// The rows of a bundle, from 0.
Value buildMemberRange(CodeBuilder &b, const RowSpace &rows);

/// An axis that a worker walks alone, in blocks if it is to be reduced.
Value buildSerialRange(CodeBuilder &b, const RowSpace &rows, unsigned axis,
                       bool isReduced);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_LAUNCH_RANGES_H
