// Divides a range into blocks, and a worker's share of a block into tiles.

#ifndef SOFTMAX_LOWERING_VECTORIZE_TILES_H
#define SOFTMAX_LOWERING_VECTORIZE_TILES_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// The neighbouring indices of one axis that a vector, or a scalar, stands for.
struct Tile {
  /// The first lane's index, and its place for `softmax.slot`.
  Value index, slot;
  int64_t width = 1;
  /// Whether the tile exists at all. Null if it always does.
  Value active;
  /// For a single index with `active`: itself, or else the last that exists.
  /// Null if that is not known.
  Value nearest;
  /// How many leading lanes exist, at least one. Null if all do.
  Value lanes;
  /// If set beside `lanes`, the lanes that exist; none unless the tile does.
  Value mask;
  /// On a folded range, how many of the `fold` parts of the other axis's lanes
  /// exist at this index. Null if all do.
  Value partsAcross;
  /// Whether a full tile is common enough, despite `lanes`, to test for.
  bool usuallyFull = false;
  /// Whether the tile starts where an access's `alignment` holds.
  bool aligned = false;
  /// Whether other blocks have the same slot, for tiles that do not exist.
  bool sharesSlot = false;

  /// The lanes that exist. Null if all do.
  Value getLaneMask(CodeBuilder &b) const;
  /// A lane past the end repeats the last that exists, so it needs no branch.
  Value getLaneIndex(CodeBuilder &b, int64_t lane) const;
};

/// Tiles at even steps, which a loop visits `copies` at a time.
struct TileRun {
  /// Those of the step that starts at `index`.
  SmallVector<Tile> getTiles(CodeBuilder &b, Value index) const;

  Tile first;
  Value end;
  int64_t step = 1, slotStep = 1, copies = 1;
  /// The most steps that the loop can take.
  int64_t longest = 1;
  /// Whether the last step may reach past `end`.
  bool ragged = false;
};

/// What an axis stands for at one place in the loops.
struct Window {
  /// As `softmax.window` gives them.
  Value number, first, last;
  /// Empty unless the axis is in registers.
  SmallVector<Tile> tiles;
  /// Whether each tile is one index, the next after the tile before it.
  bool isConsecutive = false;
  /// How far apart the tiles of fragments are, and 0 for any others.
  int64_t fragmentStep = 0;
  /// The leading tiles that follow each other within a warp, and what a shifted
  /// load needs to know of the worker.
  size_t shiftable = 0;
  Value isLastLane, warpHasWork;
};

/// One worker's way through a range.
class Walk {
public:
  /// `operands` are those of `range`, as loops have them.
  Walk(CodeBuilder &b, RangeOp range, RangeOp::Adaptor operands);

  /// The range's own axis.
  Window getWhole(CodeBuilder &b) const;
  Value countBlocks() const { return blocks; }
  Window getBlock(CodeBuilder &b, Value number) const;

  /// The loops of a strip of `window`.
  SmallVector<TileRun> getRuns(CodeBuilder &b, const Window &window,
                               StripOp strip) const;
  /// What those leave: the elements before and after whole interleaved tiles,
  /// which belong to the first block and are dealt out one by one.
  SmallVector<Tile> getEdges(CodeBuilder &b, const Window &window) const;
  /// The window of some tiles of a strip of `outer`.
  Window narrow(CodeBuilder &b, const Window &outer,
                ArrayRef<Tile> tiles) const;

  /// The lanes that partial results keep while tiles of `width` are combined.
  int64_t countKeptLanes(int64_t width) const;

private:
  void addMaskedTiles(CodeBuilder &b, Window &window) const;
  void addFragments(CodeBuilder &b, Window &window) const;
  void addInterleavedTiles(CodeBuilder &b, Window &window) const;
  TileRun getInterleavedRun(CodeBuilder &b, const Window &window) const;
  SmallVector<TileRun> getContiguousRuns(CodeBuilder &b, const Window &window,
                                         int64_t lanes, int64_t copies) const;

  Tiling tiling;
  /// With a `fold`, `end` counts whole tiles and `length` the true indices.
  Value begin, end, length, head;
  /// The worker's number among those of the range, and within its group.
  Value worker, thread;
  /// The part that whole tiles cover.
  Value bodyBegin, bodyEnd, blocks;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_TILES_H
