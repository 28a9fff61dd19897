// The tiles that a worker takes at a time.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWBLOCK_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWBLOCK_H

#include "KernelToLoops/Masks.h"
#include "KernelToLoops/Monoid.h"
#include "KernelToLoops/Scope.h"

#include <deque>

namespace mlir::softmax {

struct Tile {
  Tile(Scope &row, unsigned axis, const Position &position, Value slot)
      : scope(row, axis, position), position(position), slot(slot) {}

  Scope scope;
  Position position;
  /// Where in scratch the tile keeps a value between sweeps.
  Value slot;
  /// Whether other blocks have the same slot, for tiles that do not exist.
  bool sharesSlot = false;
  /// exp(score - base) for each score, where the tile outlives a sweep.
  DenseMap<Value, Value> kept;
};

/// Tiles at even steps, which a loop visits.
struct TileRun {
  Position first;
  Value end;
  int64_t step = 1;
  int64_t unroll = 1;
  /// The most steps that the loop can take.
  int64_t longest = 1;
  /// Whether the last tile may reach past `end`.
  bool ragged = false;
  Value firstSlot;
  int64_t slotStep = 0;
};

/// A block is some runs, whose tiles are computed afresh in each pass, and some
/// single tiles, whose values stay in registers for as long as the block lives.
class RowBlock {
public:
  /// `simd` is the lanes that partial results keep until the block's end.
  RowBlock(Scope &row, unsigned axis, int64_t simd, Value number)
      : row(row), b(row.getEmission().b), axis(axis), simd(simd),
        number(number) {}

  void addRun(const TileRun &run) { runs.push_back(run); }
  Tile &addTile(const Position &position, Value slot) {
    return tiles.emplace_back(row, axis, position, slot);
  }
  /// Sets what each tile does before a pass computes on it.
  void setPrologue(std::function<void(Tile &)> action) {
    prologue = std::move(action);
  }

  /// Has a tile that is not among this block's own do what they would.
  void runPrologue(Tile &tile) const { prologue(tile); }

  /// Has the single tiles compute `value` now, and not where it is first used.
  void evaluateEarly(Value value) {
    for (Tile &tile : tiles)
      tile.scope.evaluate(value);
  }

  /// Combines the terms of all tiles, but for lanes that do not exist. `lanes`
  /// gives the width of each result, which is 1 unless tiles lie across rows.
  Values reduce(const Monoid &monoid, ArrayRef<int64_t> lanes,
                function_ref<Values(Tile &)> getTerms);

  /// Computes on neighbouring tiles before it stores for any of them, so that
  /// their loads need not wait for stores that might alias.
  void forEach(function_ref<Values(Tile &)> compute,
               function_ref<void(Tile &, const Values &)> store);

  Value getNumber() const { return number; }

  /// The same tiles with nothing computed yet, for use under a condition.
  RowBlock reopen() const;
  /// The same tiles in another row of a bundle.
  RowBlock follow(Scope &otherRow);

  /// Covers the indices that any worker takes in this block.
  AxisRange range;

  /// For each score, the max within this block, once it has been found.
  DenseMap<Value, Value> bases;

private:
  RowBlock copyTo(Scope &owner) const;
  Values loopOver(const TileRun &run, const Values &carried,
                  function_ref<Values(std::deque<Tile> &, Values)> body);

  Scope &row;
  CodeBuilder &b;
  unsigned axis;
  int64_t simd;
  Value number;
  SmallVector<TileRun, 3> runs;
  std::deque<Tile> tiles;
  std::function<void(Tile &)> prologue = [](Tile &) {};
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWBLOCK_H
