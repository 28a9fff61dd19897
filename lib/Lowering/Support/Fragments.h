// How tensor cores lay axes over threads.
//
// The *rows* of a tile go to eight threads of each warp, four apart. Any other
// axis has *columns*, which go in pairs to four neighbouring threads. A
// product's left factor and its result both have rows and columns, so one
// product feeds the next in registers. The right factor has columns twice,
// which no register can hold, and is *staged* in shared memory.

#ifndef SOFTMAX_LOWERING_SUPPORT_FRAGMENTS_H
#define SOFTMAX_LOWERING_SUPPORT_FRAGMENTS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

constexpr int64_t kThreadsOfRow = 4;

/// On a `softmax.any` or `softmax.maybe`, says that all warps need one answer.
constexpr StringLiteral kOfGroup = "of_group";
/// On a reduction along columns, says that each thread takes only its own.
constexpr StringLiteral kOfThread = "of_thread";

/// On a reduction, says that the terms past the range's end are its identity.
/// On a `softmax.any`, that they may count.
constexpr StringLiteral kPadded = "padded";
/// On a product, says that a left factor of 0 adds nothing, whatever the right.
constexpr StringLiteral kSkipsZeros = "skips_zeros";
/// On a product, lets it start from what is added to it next.
constexpr StringLiteral kChained = "chained";

/// For a group of `threads`.
Tiling tileFragments(int64_t size, int64_t threads, int64_t lanes,
                     int64_t workers, int64_t stride);
Tiling tileRows(int64_t rows, int64_t threads);
Tiling tileColumns(int64_t columns, int64_t threads);

bool isRows(Value axis);
bool isColumns(Value axis);

/// The sweeps of `launch` whose products run on tensor cores.
SmallVector<SweepOp> listFragmentSweeps(LaunchOp launch);

/// Whether `value` varies along two axes of columns.
bool isRightFactor(Value value, const Variance &variance);

inline bool isStaged(Operation *access) {
  return access->hasAttr(AwaitOp::kStaged);
}

/// The staged load that is the right factor of `contract`, or null.
LoadOp getStagedFactor(ContractOp contract);

/// A range with the tiles of one block of `range`.
RangeOp buildBlockRange(CodeBuilder &b, RangeOp range, Value begin, Value end,
                        bool isFull = false);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_FRAGMENTS_H
