// How a schedule tiles a row, and how much scratch the row then takes if its
// values are kept between sweeps.

#ifndef SOFTMAX_SCHEDULE_ROWTILING_H
#define SOFTMAX_SCHEDULE_ROWTILING_H

#include "softmax/Dialect/Tiling.h"
#include "softmax/Schedule/Machine.h"

namespace mlir::softmax {

/// `hasHead` says that the row's first aligned index is not its first.
Tiling tileRow(const Schedule &schedule, bool hasHead);

/// Whether a block's results can be collected into whole cache lines.
bool canCollectLines(const Tiling &tiling);

/// The single elements that a worker may have to take from the ends of a range
/// whose whole tiles are interleaved.
int64_t countEdgeTiles(const Tiling &tiling, bool hasHead);

/// A group's slots for a range of `blocks` blocks: `fixed + blocks * perBlock`.
struct Slots {
  int64_t fixed, perBlock;
};

/// One for each index. Those of the ends come first, and tiles stay aligned.
Slots countValueSlots(const Tiling &tiling, bool hasHead);

/// One for each block of each worker, and for the short block that a head adds.
Slots countBaseSlots(const Tiling &tiling);

/// The longest row whose slots, of `bytes` each, fit a GPU's shared memory.
int64_t getScratchCapacity(const Schedule &schedule, int64_t bytes,
                           const Machine &machine);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_ROWTILING_H
