#include "KernelToLoops/RowWalk.h"

#include "KernelToLoops/ShiftedLoads.h"
#include "softmax/Schedule/Legality.h"

using namespace mlir;
using namespace mlir::softmax;

/// A streaming block with more tiles than this becomes a loop.
static constexpr int64_t kMostUnrolledTiles = kMaxSharedBlock;

static bool isContiguous(const Schedule &schedule) { return schedule.simd > 1; }

/// How far loads may reach past the whole tiles, at either end.
static int64_t getMargin(const Schedule &schedule) {
  return shiftsLoads(schedule) ? schedule.width : 0;
}

/// The single elements that a worker may have to take from the row's ends.
static int64_t countEdgeTiles(const Schedule &schedule) {
  if (isContiguous(schedule) || schedule.isAcross() ||
      schedule.alignment == Alignment::Whole)
    return 0;
  int64_t ends = schedule.alignment == Alignment::Peeled ? 2 : 1;
  return llvm::divideCeil(ends * (schedule.width - 1 + getMargin(schedule)),
                          schedule.getWorkersPerRow());
}

/// The lanes of a value that has no lanes along the row.
static int64_t getLanesAcross(const Schedule &schedule) {
  return schedule.isAcross() ? schedule.width : 1;
}

/// The slots before the first tile's: bases, with a spare one for the short
/// block that peeling adds, and then the row's ends. Tiles stay aligned.
static Value countLeadingSlots(CodeBuilder &b, const Schedule &schedule,
                               Value length) {
  Value perWorker = b.add(b.ceilDiv(length, schedule.getBlockSpan()),
                          1 + countEdgeTiles(schedule));
  Value slots = b.mul(perWorker,
                      schedule.getThreadsPerGroup() * getLanesAcross(schedule));
  return b.mul(b.ceilDiv(slots, schedule.width), schedule.width);
}

Value RowWalk::getScratchSize(CodeBuilder &b, const Schedule &schedule,
                              Value length, bool basesOnly) {
  if (basesOnly)
    return countLeadingSlots(b, schedule, length);
  // A masked tile moves all of its lanes, and peeling shifts every tile.
  Value perWorker =
      isContiguous(schedule)
          ? b.add(length, 2 * schedule.simd)
          : b.mul(b.max(b.ceilDiv(length, schedule.getBlockSpan()), b.index(1)),
                  schedule.block);
  return b.add(countLeadingSlots(b, schedule, length),
               b.mul(perWorker,
                     schedule.getThreadsPerGroup() * getLanesAcross(schedule)));
}

RowWalk::RowWalk(Scope &row, const Schedule &schedule, const Slice &slice)
    : row(row), b(row.getEmission().b), schedule(schedule), slice(slice),
      width(schedule.isAcross() ? 1 : schedule.width),
      simd(schedule.isAcross() ? 1 : schedule.simd) {
  Value length = b.sub(slice.end, slice.begin);
  // The rows of a group share one layout, also those past the last, which are
  // empty.
  firstValueSlot = countLeadingSlots(
      b, schedule,
      schedule.rows > 1 ? row.getEmission().extents[slice.axis] : length);
  if (isContiguous(schedule)) {
    // The head is a short first block, which ends where the body begins.
    bodyBegin = slice.head
                    ? b.add(b.add(slice.begin, slice.head), -schedule.block)
                    : slice.begin;
    bodyEnd = slice.end;
  } else {
    int64_t margin = getMargin(schedule);
    bodyBegin = slice.head ? b.add(slice.begin,
                                   b.min(b.add(slice.head, margin), length))
                           : slice.begin;
    bodyEnd = schedule.alignment == Alignment::Whole
                  ? slice.end
                  : b.sub(slice.end, b.rem(b.sub(slice.end, bodyBegin), width));
    if (margin != 0)
      bodyEnd = b.max(b.add(bodyEnd, -margin), bodyBegin);
  }
  blocks = b.ceilDiv(b.sub(bodyEnd, bodyBegin), schedule.getBlockSpan());
  if (countEdgeTiles(schedule) > 0)
    blocks = b.max(blocks, b.index(1));

  int64_t longest = schedule.getLongestRow();
  if (longest != 0 && longest <= schedule.getBlockSpan() &&
      !(isContiguous(schedule) && slice.head))
    fill(only.emplace(row, slice.axis, simd, b.index(0)));
}

Values RowWalk::forEachBlock(const Values &carried, bool backwards,
                             function_ref<Values(RowBlock &, Values)> body) {
  if (only)
    return body(*only, carried);
  auto visit = [&](Value step, Values state) {
    RowBlock block(row, slice.axis, simd,
                   backwards ? b.sub(b.add(blocks, -1), step) : step);
    fill(block);
    return body(block, std::move(state));
  };
  return b.loop(b.index(0), blocks, b.index(1), carried, visit);
}

Value RowWalk::isFullInEveryRow(const RowBlock &block) {
  Value latestEnd = b.add(b.mul(block.getNumber(), schedule.block), simd);
  return b.both(b.less(b.index(1), block.getNumber()),
                b.less(latestEnd, b.sub(slice.end, slice.begin)));
}

Value RowWalk::getBaseSlot(const RowBlock &block) {
  Value ordinal = b.add(block.getNumber(), countEdgeTiles(schedule));
  return b.mul(
      b.add(b.mul(ordinal, schedule.getThreadsPerGroup()), slice.thread),
      getLanesAcross(schedule));
}

void RowWalk::fill(RowBlock &block) {
  Value first =
      b.add(bodyBegin, b.mul(block.getNumber(), schedule.getBlockSpan()));
  block.range = {slice.axis, first, b.add(first, schedule.getBlockSpan() - 1)};
  if (!isContiguous(schedule)) {
    fillInterleaved(block);
    addEdges(block);
  } else if (schedule.residency == Residency::Registers) {
    fillMaskedTiles(block);
  } else {
    fillContiguous(block);
  }
}

/// Wide tiles for as long as they fit, then single vectors, then a masked one.
void RowWalk::fillContiguous(RowBlock &block) {
  Value begin = b.add(bodyBegin, b.mul(block.getNumber(), schedule.block));
  Value end = only ? bodyEnd : b.min(b.add(begin, schedule.block), bodyEnd);
  Value foldedEnd = end, length = row.getEmission().unfoldedLength;
  if (schedule.fold > 1)
    end = b.min(end, b.div(length, schedule.fold));
  Value slotShift = b.sub(b.index(0), slice.begin);
  if (slice.head) {
    begin = b.max(begin, slice.begin);
    slotShift = b.add(slotShift, b.sub(b.index(simd), slice.head));
  }

  int64_t longest = only ? schedule.getLongestRow() : schedule.block;
  auto addRun = [&](int64_t lanes, int64_t unroll, bool ragged,
                    Value lanesAcross = nullptr) {
    int64_t stride = lanes * unroll;
    TileRun run;
    run.first.index = begin;
    run.first.width = lanes;
    run.first.lanesAcross = lanesAcross;
    run.first.aligned = !ragged && schedule.block % simd == 0;
    run.end = ragged ? end : b.sub(end, b.rem(b.sub(end, begin), stride));
    run.step = lanes;
    run.unroll = unroll;
    run.longest = ragged ? 1 : longest / stride;
    run.ragged = ragged;
    run.firstSlot = b.add(firstValueSlot, b.mul(b.add(begin, slotShift),
                                                getLanesAcross(schedule)));
    run.slotStep = lanes * getLanesAcross(schedule);
    if (run.longest == 0)
      return;
    block.addRun(run);
    begin = run.end;
    longest = stride - 1;
  };
  addRun(width, schedule.unroll, false);
  if (schedule.unroll > 1 && width > simd)
    addRun(width, 1, false);
  addRun(simd, 1, false);
  if (simd > 1 &&
      (schedule.alignment != Alignment::Whole || schedule.block % simd != 0))
    addRun(simd, 1, true);
  if (schedule.fold > 1) {
    end = foldedEnd;
    longest = 1;
    addRun(1, 1, false,
           b.mul(b.rem(length, schedule.fold), schedule.width / schedule.fold));
  }
}

/// A short row in vector registers. Whatever fits is read at once.
void RowWalk::fillMaskedTiles(RowBlock &block) {
  for (int64_t first = 0; first < schedule.block; first += simd) {
    Position position;
    position.index = b.add(slice.begin, first);
    position.width = simd;
    position.active = b.less(position.index, slice.end);
    if (simd > 1 && schedule.alignment != Alignment::Whole)
      position.lanes = b.sub(slice.end, position.index);
    block.addTile(position, nullptr);
  }
}

void RowWalk::fillInterleaved(RowBlock &block) {
  int64_t count = schedule.block / width;
  int64_t step = width * schedule.getWorkersPerRow();
  int64_t slotStep = schedule.width * schedule.getThreadsPerGroup();
  Value begin = b.add(bodyBegin, b.mul(block.getNumber(), count * step));

  Position position;
  position.index = b.add(begin, b.mul(slice.worker, width));
  position.width = width;
  position.aligned = true;
  Value slot = b.add(b.add(firstValueSlot, b.mul(slice.thread, schedule.width)),
                     b.mul(block.getNumber(), count * slotStep));

  if (count > kMostUnrolledTiles &&
      schedule.residency != Residency::Registers) {
    TileRun run;
    run.first = position;
    run.end = b.min(b.add(begin, count * step), bodyEnd);
    run.step = step;
    run.longest = count;
    run.firstSlot = slot;
    run.slotStep = slotStep;
    return block.addRun(run);
  }
  Value first = position.index, lane;
  bool shifts = slice.head && shiftsLoads(schedule);
  if (shifts) {
    lane = b.rem(slice.worker, kWarp);
    first = b.add(first, b.mul(b.sub(slice.worker, lane), (count - 1) * width));
    step = kWarp * width;
  }
  // Each tile's test is then a 32-bit comparison with a constant.
  Value room =
      b.max(b.min(b.sub(bodyEnd, first), b.index(count * step)), b.index(0));
  room = b.fold<arith::IndexCastOp>(b.getI32Type(), room);
  SmallVector<Tile *> tiles;
  for (int64_t tile = 0; tile < count; ++tile) {
    position.index = b.add(first, tile * step);
    position.active = b.less(b.integer(tile * step, room.getType()), room);
    tiles.push_back(&block.addTile(position, b.add(slot, tile * slotStep)));
  }
  if (shifts)
    loadShiftedInputs(row, tiles, b.equal(lane, b.index(kWarp - 1)),
                      b.less(b.sub(first, b.mul(lane, width)), bodyEnd));
}

/// The head's elements and then the tail's, which belong to the first block.
void RowWalk::addEdges(RowBlock &block) {
  Value headLength = b.sub(bodyBegin, slice.begin);
  for (int64_t tile = 0; tile < countEdgeTiles(schedule); ++tile) {
    Value edge = b.add(slice.worker, tile * schedule.getWorkersPerRow());
    Position position;
    position.index = b.add(edge, b.select(b.less(edge, headLength), slice.begin,
                                          b.sub(bodyEnd, headLength)));
    position.active = b.both(b.less(position.index, slice.end),
                             b.equal(block.getNumber(), b.index(0)));
    block
        .addTile(position,
                 b.add(slice.thread, tile * schedule.getThreadsPerGroup()))
        .sharesSlot = true;
  }
}
