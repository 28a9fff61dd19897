#include "KernelToLoops/RowBlock.h"

using namespace mlir;
using namespace mlir::softmax;

/// An accumulator that takes more terms than this is compensated.
static constexpr int64_t kMostPlainTerms = 32;

Values
RowBlock::loopOver(const TileRun &run, const Values &carried,
                   function_ref<Values(std::deque<Tile> &, Values)> body) {
  auto visitStep = [&](Value index, Values state) {
    Value steps = b.div(b.sub(index, run.first.index), run.step);
    std::deque<Tile> stepTiles;
    for (int64_t tile = 0; tile < run.unroll; ++tile) {
      Position position = run.first;
      position.index = b.add(index, tile * run.step);
      if (run.ragged)
        position.lanes = b.sub(run.end, position.index);
      Value slot =
          run.slotStep == run.step
              ? b.add(position.index, b.sub(run.firstSlot, run.first.index))
              : b.add(run.firstSlot, b.mul(b.add(steps, tile), run.slotStep));
      stepTiles.emplace_back(row, axis, position, slot);
    }
    return body(stepTiles, std::move(state));
  };
  if (run.longest == 1)
    return b.update(b.less(run.first.index, run.end), carried,
                    [&] { return visitStep(run.first.index, carried); });
  return b.loop(run.first.index, run.end, b.index(run.step * run.unroll),
                carried, visitStep);
}

Values RowBlock::reduce(const Monoid &monoid, ArrayRef<int64_t> lanes,
                        function_ref<Values(Tile &)> getTerms) {
  auto kept = llvm::map_to_vector(
      lanes, [&](int64_t own) { return std::max(own, simd); });
  auto reduceTiles = [&](std::deque<Tile> &group) {
    SmallVector<Values> partials;
    for (Tile &tile : group) {
      prologue(tile);
      Values terms = getTerms(tile);
      for (auto [term, own] : llvm::zip(terms, lanes))
        term = b.spread(term, std::max(own, tile.position.width));
      // Masking the terms, not the loads, is right whatever lies between them.
      terms = monoid.mask(b, tile.position.getLaneMask(b), terms);
      if (tile.position.lanesAcross) {
        int64_t across = row.getEmission().schedule.across;
        terms = monoid.mask(b, tile.scope.getPosition(across).getLaneMask(b),
                            terms);
      }
      terms = monoid.foldLanes(b, terms, kept.front());
      partials.push_back(monoid.mask(b, tile.position.active, terms));
    }
    return monoid.foldAll(b, partials);
  };

  SmallVector<Values> partials;
  for (const TileRun &run : runs) {
    Values state = monoid.getIdentity(b, kept);
    size_t size = state.size();
    bool compensate = monoid.rounds && run.longest > kMostPlainTerms;
    // One accumulator serves all runs, unless that would add much rounding.
    if ((!monoid.rounds || run.longest == 1) && !partials.empty())
      state = partials.pop_back_val();
    if (compensate)
      llvm::append_range(state, monoid.getIdentity(b, kept));
    state = loopOver(run, state, [&](std::deque<Tile> &group, Values carried) {
      Values next = monoid.combine(
          b, Values(ArrayRef(carried).take_front(size)), reduceTiles(group));
      if (compensate) {
        llvm::append_range(next, ArrayRef(carried).drop_front(size));
        for (size_t sum = 0; sum < size; ++sum)
          carryInto(b, next[size + sum], next[sum]);
      }
      return next;
    });
    partials.emplace_back(ArrayRef(state).take_back(size));
  }
  if (!tiles.empty())
    partials.push_back(reduceTiles(tiles));
  return monoid.foldLanes(b, monoid.foldAll(b, partials), lanes.front());
}

RowBlock RowBlock::copyTo(Scope &owner) const {
  RowBlock copy(owner, axis, simd, number);
  copy.range = range;
  copy.runs = runs;
  for (const Tile &tile : tiles)
    copy.addTile(tile.position, tile.slot);
  return copy;
}

RowBlock RowBlock::reopen() const {
  RowBlock copy = copyTo(row);
  copy.prologue = prologue;
  return copy;
}

RowBlock RowBlock::follow(Scope &otherRow) {
  RowBlock copy = copyTo(otherRow);
  for (auto [tile, leader] : llvm::zip(copy.tiles, tiles))
    tile.scope.follow(leader.scope);
  return copy;
}

void RowBlock::forEach(function_ref<Values(Tile &)> compute,
                       function_ref<void(Tile &, const Values &)> store) {
  auto visit = [&](std::deque<Tile> &group, const Values &) {
    SmallVector<Values> computed;
    for (Tile &tile : group) {
      prologue(tile);
      computed.push_back(compute(tile));
    }
    for (auto [tile, values] : llvm::zip(group, computed))
      store(tile, values);
    return Values();
  };
  for (const TileRun &run : runs)
    loopOver(run, {}, visit);
  visit(tiles, {});
}
