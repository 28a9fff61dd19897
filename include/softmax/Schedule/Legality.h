// Which schedules a kernel's program allows, on any target.

#ifndef SOFTMAX_SCHEDULE_LEGALITY_H
#define SOFTMAX_SCHEDULE_LEGALITY_H

#include "softmax/Schedule/Products.h"

namespace mlir::softmax {

/// Tiles of queries keep a block's scores, and packed rows, in scratch.
constexpr int64_t kMaxTiledBlock = 1024, kMaxTiledDepth = 2048;

/// On tensor cores, 32 bits must tell apart the rows that share right factors,
/// and the indices of the sweep.
constexpr int64_t kMaxFragmentRows = 1 << 30;

/// So few strips of queries read keys and values where they lie.
constexpr int64_t kMostUnpackedStrips = 3;

/// The lanes of a tile along a value or a depth, if products are tiled along
/// the row: the most, up to the `width`, that divide the `depth` evenly.
int64_t countValueLanes(const Schedule &schedule);

/// What the rows of an aligned buffer start at a multiple of, on tensor cores.
/// Right factors are copied in pieces, and anything else moves in pairs.
int64_t getAlignedElements(const ProductAxes &axes, unsigned buffer);

/// Pairs of an outer and an inner axis that can be walked as one if the strides
/// agree: the body mentions neither, and every buffer has both or neither. They
/// come outermost first, so a chain merges into its last axis.
SmallVector<std::pair<unsigned, unsigned>> getMergeableAxes(KernelOp kernel);

/// Whether each step of an axis moves a buffer's address by the same amount,
/// without which its alignment is not tracked.
bool hasEvenSteps(AffineMap map);

/// Whether the inputs that peeling leaves misaligned are still read by aligned
/// vectors, which a warp then shifts into place.
bool shiftsLoads(const Schedule &schedule);

struct LegalChoices {
  LegalChoices(KernelOp kernel, const AxisAnalysis &analysis);

  bool lanesAlong = true;
  bool lanesAcross = true;
  bool peeling = true;
  /// Whether a row may be read in rounds, for a threshold or a search. It is
  /// then not split: the number of launches would not be known.
  bool hasRounds = false;
  /// Whether a row keeps a list of its best. If it is split, each slice's list
  /// needs a worker of its own.
  bool hasLists = false;
  /// The axes whose tiles may take several indices of the row too.
  AxisSet folds;
};

/// Whether all lanes and threads that run in step have the same row.
bool hasUniformRounds(const Schedule &s);

LogicalResult verifySchedule(KernelOp kernel, const Schedule &schedule,
                             function_ref<InFlightDiagnostic()> emitError);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_LEGALITY_H
