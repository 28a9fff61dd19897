#include "Vectorize/Tiles.h"

#include "softmax/Dialect/Axes.h"
#include "softmax/Schedule/RowTiling.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

Value Tile::getLaneMask(CodeBuilder &b) const {
  if (!lanes)
    return nullptr;
  if (mask)
    return mask;
  return b.fold<vector::CreateMaskOp>(VectorType::get(width, b.getI1Type()),
                                      ValueRange(lanes));
}

Value Tile::getLaneIndex(CodeBuilder &b, int64_t lane) const {
  if (width == 1 || lane == 0)
    return index;
  Value step = b.index(lane);
  return b.add(index, lanes ? b.min(step, b.add(lanes, -1)) : step);
}

SmallVector<Tile> TileRun::getTiles(CodeBuilder &b, Value index) const {
  SmallVector<Tile> tiles(copies, first);
  for (auto [copy, tile] : llvm::enumerate(tiles)) {
    tile.index = b.add(index, static_cast<int64_t>(copy) * step);
    if (ragged && tile.width > 1) {
      tile.lanes = b.sub(end, tile.index);
      if (tile.usuallyFull)
        tile.lanes = b.min(tile.lanes, b.index(tile.width));
    }
    if (ragged && copy > 0) {
      tile.active = b.less(tile.index, end);
      if (tile.width == 1)
        tile.nearest = b.min(tile.index, b.add(end, -1));
    }
    tile.slot = slotStep == step
                    ? b.add(tile.index, b.sub(first.slot, first.index))
                    : b.add(first.slot,
                            b.mul(b.div(b.sub(tile.index, first.index), step),
                                  slotStep));
  }
  return tiles;
}

Walk::Walk(CodeBuilder &b, RangeOp range, RangeOp::Adaptor operands)
    : tiling(getTiling(range)), begin(operands.getBegin()),
      end(b.ceilDiv(operands.getEnd(), tiling.fold)), length(operands.getEnd()),
      head(operands.getHead()),
      worker(operands.getWorker() ? operands.getWorker() : b.index(0)),
      thread(
          b.rem(range->getParentOfType<LaunchOp>().getWorker(), tiling.group)),
      bodyBegin(begin), bodyEnd(end) {
  if (tiling.isFragments())
    worker = b.rem(b.div(thread, tiling.stride), tiling.workers);
  if (tiling.order == Order::Contiguous && head) {
    // The head is a short first block, which ends where the body begins.
    bodyBegin = b.add(b.add(begin, head), -tiling.block);
  } else if (tiling.order == Order::Interleaved) {
    // Shifted loads reach a tile past the whole ones, at either end.
    int64_t margin = tiling.shifts ? tiling.lanes : 0;
    if (head)
      bodyBegin = b.add(begin, b.min(b.add(head, margin), b.sub(end, begin)));
    if (!tiling.whole)
      bodyEnd = b.sub(end, b.rem(b.sub(end, bodyBegin), tiling.lanes));
    if (margin != 0)
      bodyEnd = b.max(b.add(bodyEnd, -margin), bodyBegin);
  }
  if (tiling.block == 0)
    return;
  blocks = b.ceilDiv(b.sub(bodyEnd, bodyBegin), tiling.getBlockSpan());
  if (countEdgeTiles(tiling, head != nullptr) > 0)
    blocks = b.max(blocks, b.index(1));
}

Window Walk::getWhole(CodeBuilder &b) const {
  if (tiling.isResident() && tiling.block != 0)
    return getBlock(b, b.index(0));
  Window window;
  window.number = b.index(0);
  window.first = begin;
  window.last = b.add(end, -1);
  if (tiling.isResident())
    addMaskedTiles(b, window);
  return window;
}

Window Walk::getBlock(CodeBuilder &b, Value number) const {
  Window window;
  window.number = number;
  window.first = b.add(bodyBegin, b.mul(number, tiling.getBlockSpan()));
  Value last = b.add(window.first, tiling.getBlockSpan());
  window.last = b.add(tiling.once ? bodyEnd : b.min(last, bodyEnd), -1);
  if (tiling.unrolled && tiling.order != Order::Interleaved)
    addMaskedTiles(b, window);
  else if (tiling.unrolled)
    addInterleavedTiles(b, window);
  return window;
}

/// Without blocks, the range is known to reach into each of a lone worker's.
void Walk::addMaskedTiles(CodeBuilder &b, Window &window) const {
  if (tiling.isFragments())
    return addFragments(b, window);
  bool isBlock = tiling.block != 0;
  int64_t count = isBlock ? llvm::divideCeilSigned(tiling.block, tiling.lanes)
                          : tiling.copies;
  for (int64_t copy = 0; copy < count; ++copy) {
    Tile &tile = window.tiles.emplace_back();
    Value place = b.mul(b.add(worker, copy * tiling.workers), tiling.lanes);
    tile.index = b.add(window.first, place);
    tile.slot = b.sub(tile.index, begin);
    tile.width = tiling.lanes;
    tile.aligned = !isBlock;
    if (isBlock || tiling.workers > 1)
      tile.active = b.less(tile.index, end);
    if (tiling.lanes == 1 || tiling.whole)
      continue;
    tile.lanes = b.sub(end, tile.index);
    tile.usuallyFull = !isBlock && tiling.simd > 1;
    if (!isBlock)
      tile.lanes = b.min(tile.lanes, b.index(tile.width));
  }
}

/// Each test is a 32-bit comparison of a constant with the thread's room.
void Walk::addFragments(CodeBuilder &b, Window &window) const {
  int64_t count =
      tiling.block != 0 ? tiling.block / tiling.lanes : tiling.copies;
  int64_t step = window.fragmentStep = tiling.lanes * tiling.workers;
  Type word = b.getI32Type();
  Value own = b.mul(worker, tiling.lanes), first = b.add(window.first, own);
  Value room =
      b.max(b.min(b.sub(end, window.first), b.index(count * step)), b.index(0));
  room = b.sub(b.fold<arith::IndexCastOp>(word, room),
               b.fold<arith::IndexCastOp>(word, own));
  for (int64_t place = 0; place < count * step; place += step) {
    Tile &tile = window.tiles.emplace_back();
    tile.index = b.add(first, place);
    tile.slot = b.add(b.add(b.sub(window.first, begin), own), place);
    tile.width = tiling.lanes;
    tile.aligned = true;
    if (tiling.full)
      continue;
    tile.active = b.less(b.integer(place, word), room);
    if (tiling.lanes == 1 || tiling.whole)
      continue;
    tile.mask = b.less(b.add(b.laneNumbers(tiling.lanes, word), place), room);
    tile.lanes = b.fold<arith::IndexCastOp>(
        b.getIndexType(),
        b.min(b.add(room, -place), b.integer(tiling.lanes, word)));
  }
}

TileRun Walk::getInterleavedRun(CodeBuilder &b, const Window &window) const {
  Slots slots = countValueSlots(tiling, head != nullptr);
  TileRun run;
  run.first.index = b.add(window.first, b.mul(worker, tiling.lanes));
  run.first.slot = b.add(b.add(b.mul(thread, tiling.lanes), slots.fixed),
                         b.mul(window.number, slots.perBlock));
  run.first.width = tiling.lanes;
  run.first.aligned = true;
  run.end = b.add(window.last, 1);
  run.step = tiling.lanes * tiling.workers;
  run.slotStep = tiling.lanes * tiling.group;
  run.longest = tiling.block / tiling.lanes;
  return run;
}

void Walk::addInterleavedTiles(CodeBuilder &b, Window &window) const {
  TileRun run = getInterleavedRun(b, window);
  Value first = run.first.index;
  if (head && tiling.shifts) {
    Value lane = b.rem(worker, kWarp);
    first = b.add(first,
                  b.mul(b.sub(worker, lane), (run.longest - 1) * tiling.lanes));
    run.step = kWarp * tiling.lanes;
    window.shiftable = run.longest;
    window.isLastLane = b.equal(lane, b.index(kWarp - 1));
    window.warpHasWork =
        b.less(b.sub(first, b.mul(lane, tiling.lanes)), bodyEnd);
  }
  // Each tile's test is then a 32-bit comparison with a constant.
  Value room = b.min(b.sub(bodyEnd, first), b.index(run.longest * run.step));
  room = b.fold<arith::IndexCastOp>(b.getI32Type(), b.max(room, b.index(0)));
  for (int64_t copy = 0; copy < run.longest; ++copy) {
    Tile &tile = window.tiles.emplace_back(run.first);
    tile.index = b.add(first, copy * run.step);
    tile.slot = b.add(run.first.slot, copy * run.slotStep);
    tile.active = b.less(b.integer(copy * run.step, room.getType()), room);
  }
  window.tiles.append(getEdges(b, window));
}

SmallVector<Tile> Walk::getEdges(CodeBuilder &b, const Window &window) const {
  SmallVector<Tile> tiles(countEdgeTiles(tiling, head != nullptr));
  for (auto [number, tile] : llvm::enumerate(tiles)) {
    auto copy = static_cast<int64_t>(number);
    Value headLength = b.sub(bodyBegin, begin);
    Value edge = b.add(worker, copy * tiling.workers);
    Value isInHead = b.less(edge, headLength);
    tile.index =
        b.add(edge, b.select(isInHead, begin, b.sub(bodyEnd, headLength)));
    tile.slot = b.add(thread, copy * tiling.group);
    tile.active = b.less(tile.index, end);
    tile.active = b.both(tile.active, b.equal(window.number, b.index(0)));
    tile.sharesSlot = true;
  }
  return tiles;
}

/// Wide tiles for as long as they fit, then single vectors, then a masked one.
SmallVector<TileRun> Walk::getContiguousRuns(CodeBuilder &b,
                                             const Window &window,
                                             int64_t lanes,
                                             int64_t copies) const {
  Value from = head ? b.max(window.first, begin) : window.first;
  Value to = b.add(window.last, 1), foldedEnd = to;
  if (tiling.fold > 1)
    to = b.min(to, b.div(length, tiling.fold));
  int64_t simd = countKeptLanes(lanes);
  Value slotShift =
      b.sub(head ? b.sub(b.index(simd), head) : b.index(0), begin);
  int64_t longest =
      tiling.once || tiling.block == 0 ? tiling.capacity : tiling.block;
  if (longest == 0)
    longest = INT64_MAX;

  SmallVector<TileRun> runs;
  auto addRun = [&](int64_t width, int64_t count, bool ragged) {
    int64_t stride = width * count;
    if (!ragged && longest < stride)
      return;
    TileRun &run = runs.emplace_back();
    run.first.index = from;
    run.first.slot = b.add(from, slotShift);
    run.first.width = run.step = run.slotStep = width;
    run.first.aligned = !ragged && tiling.block % simd == 0;
    run.end = ragged ? to : b.sub(to, b.rem(b.sub(to, from), stride));
    run.copies = count;
    run.longest = ragged ? 1 : longest / stride;
    run.ragged = ragged;
    from = run.end;
    longest = stride - 1;
  };
  addRun(lanes, copies, false);
  if (copies > 1 && lanes > simd)
    addRun(lanes, 1, false);
  addRun(simd, 1, false);
  if (simd > 1 && (!tiling.whole || tiling.block % simd != 0))
    addRun(simd, 1, true);
  if (tiling.fold > 1) {
    to = foldedEnd;
    addRun(1, 1, true);
    runs.back().first.partsAcross = b.rem(length, tiling.fold);
  }
  return runs;
}

SmallVector<TileRun> Walk::getRuns(CodeBuilder &b, const Window &window,
                                   StripOp strip) const {
  if (tiling.order == Order::Interleaved)
    return {getInterleavedRun(b, window)};
  auto lanes = static_cast<int64_t>(strip.getLanes());
  auto copies = static_cast<int64_t>(strip.getCopies());
  if (!strip.getMasked())
    return getContiguousRuns(b, window, lanes, copies);
  TileRun run;
  run.first.index = head ? b.max(window.first, begin) : window.first;
  run.first.slot = b.sub(run.first.index, begin);
  run.first.width = run.step = run.slotStep = lanes;
  run.first.usuallyFull = run.ragged =
      !tiling.whole || lanes != tiling.lanes || copies > 1;
  run.end = b.add(window.last, 1);
  run.copies = copies;
  run.longest = INT64_MAX;
  return {run};
}

Window Walk::narrow(CodeBuilder &b, const Window &outer,
                    ArrayRef<Tile> tiles) const {
  Window window = outer;
  window.tiles.assign(tiles);
  if (tiling.order == Order::Interleaved)
    return window;
  const Tile &last = tiles.back();
  window.first = tiles.front().index;
  window.last = b.min(b.add(last.index, last.width - 1), outer.last);
  window.isConsecutive = last.width == 1 && !last.active && tiling.fold == 1;
  return window;
}

int64_t Walk::countKeptLanes(int64_t width) const {
  return tiling.order == Order::Interleaved || tiling.isFragments()
             ? 1
             : std::min(tiling.simd, width & -width);
}
