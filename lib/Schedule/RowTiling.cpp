#include "softmax/Schedule/RowTiling.h"

#include "softmax/Schedule/Legality.h"

using namespace mlir;
using namespace mlir::softmax;

Tiling softmax::tileRow(const Schedule &schedule, bool hasHead) {
  const Schedule &s = schedule;
  Tiling tiling;
  tiling.capacity = s.getLongestRow();
  tiling.block = s.block;
  tiling.order = s.order;
  tiling.lanes = s.isAcross() ? 1 : s.width;
  tiling.simd = s.isAcross() ? 1 : s.simd;
  tiling.fold = s.fold;
  tiling.workers = s.getWorkersPerRow();
  // Neighbouring threads take neighbouring memory.
  tiling.stride = s.isAcross() ? s.rows : 1;
  tiling.group = s.getThreadsPerGroup();
  tiling.rows = s.sharesDepth() ? 1 : s.rows;
  tiling.splits = s.splits;
  tiling.whole = s.alignment == Alignment::Whole && !s.isAcross();
  // A head makes one more block of contiguous tiles.
  tiling.once = tiling.capacity != 0 && tiling.capacity <= s.getBlockSpan() &&
                s.splits == 1 && !(s.isContiguous() && hasHead);
  tiling.unrolled = s.residency == Residency::Registers;
  if (!s.isContiguous()) {
    tiling.unrolled |= s.block / tiling.lanes <= kMostUnrolledTiles;
    tiling.shifts = shiftsLoads(s);
  } else if (tiling.unrolled) {
    tiling.order = Order::Masked;
    tiling.lanes = tiling.simd;
  } else {
    tiling.copies = s.unroll;
  }
  return tiling;
}

bool softmax::canCollectLines(const Tiling &tiling) {
  // A block must be whole lines of any type, and fit the first-level cache.
  return tiling.order == Order::Contiguous &&
         tiling.splits * tiling.fold == 1 && tiling.block % 64 == 0 &&
         tiling.block <= 4096;
}

int64_t softmax::countEdgeTiles(const Tiling &tiling, bool hasHead) {
  if (tiling.order != Order::Interleaved || tiling.whole)
    return 0;
  int64_t end = tiling.lanes - 1 + (tiling.shifts ? tiling.lanes : 0);
  return llvm::divideCeilSigned((hasHead ? 2 : 1) * end, tiling.workers);
}

Slots softmax::countValueSlots(const Tiling &tiling, bool hasHead) {
  // A masked tile moves all of its lanes, and a head shifts every tile.
  int64_t fixed = tiling.order == Order::Interleaved
                      ? countEdgeTiles(tiling, hasHead) * tiling.group
                      : 2 * tiling.simd;
  return {llvm::divideCeilSigned(fixed, tiling.lanes) * tiling.lanes,
          tiling.block * tiling.group};
}

Slots softmax::countBaseSlots(const Tiling &tiling) {
  return {tiling.group, tiling.group};
}

int64_t softmax::getScratchCapacity(const Schedule &schedule, int64_t bytes,
                                    const Machine &machine) {
  bool hasHead = !schedule.isAcross();
  Tiling tiling = tileRow(schedule, hasHead);
  Slots values = countValueSlots(tiling, hasHead),
        bases = countBaseSlots(tiling);
  int64_t slots = machine.getScratchBytes() / bytes /
                  (schedule.isAcross() ? schedule.width : 1);
  int64_t blocks =
      (slots - values.fixed - bases.fixed) / (values.perBlock + bases.perBlock);
  return std::max<int64_t>(blocks, 0) * tiling.getBlockSpan();
}
