#include "Overlap/WholeLines.h"

#include "Support/Buffers.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "Support/StridedView.h"
#include "softmax/Schedule/RowTiling.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class LineWriter {
public:
  LineWriter(LaunchOp launch, SweepOp sweep, StoreOp store)
      : launch(launch), loop(getUnitLoop(launch)), sweep(sweep), store(store),
        b(launch), view(b, store.getBuffer()),
        line(kLineBytes / getByteSize(store.getValue().getType())) {}

  void run();

private:
  Values getIndices(Value column);
  Value locateRow(int64_t unitsAhead);
  StoreOp copyOut(Value begin, Value end, int64_t lanes);
  Value buildRange(Value begin, Value end, int64_t lanes);

  LaunchOp launch;
  scf::ForOp loop;
  SweepOp sweep;
  StoreOp store;
  CodeBuilder b;
  StridedView view;
  /// The elements of a cache line.
  int64_t line;
  /// The buffer, and the column of its first element.
  Value lines, origin;
};
} // namespace

Values LineWriter::getIndices(Value column) {
  Values indices(store.getIndices());
  llvm::replace(indices, Value(sweep.getAxis()), column);
  return indices;
}

/// The address, in elements, of the row of this unit or of a neighbour.
Value LineWriter::locateRow(int64_t unitsAhead) {
  auto isInLoop = [&](Value value) {
    return loop.getRegion().isAncestor(value.getParentRegion());
  };
  IRMapping copies;
  copies.map(loop.getInductionVar(), b.add(loop.getInductionVar(), unitsAhead));
  Values indices = getIndices(b.index(0));
  for (Value &index : indices) {
    if (index.getDefiningOp() && isInLoop(index))
      cloneSlice(b, index.getDefiningOp(), copies, isInLoop);
    index = copies.lookupOrDefault(index);
  }
  return view.getAddress(b, indices);
}

/// Its length must be a multiple of `lanes`.
Value LineWriter::buildRange(Value begin, Value end, int64_t lanes) {
  Tiling tiling;
  tiling.lanes = tiling.simd = lanes;
  tiling.whole = true;
  return RangeOp::create(b, begin, b.max(begin, end), tiling);
}

StoreOp LineWriter::copyOut(Value begin, Value end, int64_t lanes) {
  Value place = buildRange(begin, end, lanes);
  return StoreOp::create(b, loadPadded(b, lines, place), store.getBuffer(),
                         getIndices(b.add(place, origin)));
}

void LineWriter::run() {
  const Tiling &tiling = getTiling(sweep.getOuter());
  // There is room for the offset, and for a masked tile or a line past the end.
  lines = allocate(launch, store.getValue().getType(),
                   {tiling.block + 2 * line + tiling.lanes});
  b.setInsertionPointToStart(sweep.getBody());
  auto window = WindowOp::create(b, sweep.getAxis());
  Value start = locateRow(0), offset = b.rem(start, line);
  origin = b.sub(window.getFirst(), offset);
  b.setInsertionPoint(store);
  storePadded(b, store.getValue(), lines, b.sub(sweep.getAxis(), origin));

  // A line that is shared with something other than this task's next or
  // previous row is written the usual way.
  b.setInsertionPoint(sweep.getBody()->getTerminator());
  Value unit = loop.getInductionVar(), end = b.add(window.getLast(), 1);
  Value length = getRange(sweep.getOuter()).getEnd();
  auto adjoins = [&](Value exists, Value earlier, Value later) {
    return b.both(b.both(exists, b.less(b.index(line - 1), length)),
                  b.equal(b.add(earlier, length), later));
  };
  Value continues = b.either(
      b.less(b.index(0), window.getFirst()),
      adjoins(b.less(launch.getFirstUnit(), unit), locateRow(-1), start));
  Value goesOn = b.either(b.less(end, length),
                          adjoins(b.less(b.add(unit, 1), launch.getEndUnit()),
                                  start, locateRow(1)));
  Value filled = b.sub(end, origin), whole = b.sub(filled, b.rem(filled, line));
  Value first =
      b.select(continues, b.index(0), b.mul(b.ceilDiv(offset, line), line));
  copyOut(offset, b.min(first, filled), 1);
  StoreOp bypassing = copyOut(first, whole, line);
  bypassing.setNontemporal(true);
  bypassing.setAlignment(kLineBytes);
  copyOut(b.select(goesOn, filled, b.max(first, whole)), filled, 1);
  Value rest = buildRange(b.index(0), b.index(line), line);
  storePadded(b, loadPadded(b, lines, b.add(rest, whole)), lines, rest);
  store.erase();
}

/// Whether each block of `sweep` fills one stretch of a row in memory.
static bool fillsRow(SweepOp sweep, StoreOp store, const Variance &variance) {
  RangeOp row = getRange(sweep.getOuter());
  return canCollectLines(getTiling(row)) && !row.getHead() &&
         isConstantIntValue(row.getBegin(), 0) && !store.getAdds() &&
         sweep->getParentOp() ==
             getUnitLoop(sweep->getParentOfType<LaunchOp>()) &&
         !sweep.getBackwards() &&
         llvm::count(store.getIndices(), sweep.getAxis()) == 1 &&
         variance.axesOf(store->getOperands()).size() == 1 &&
         isContiguous(store, sweep.getAxis(), variance);
}

void softmax::writeWholeLines(LaunchOp launch) {
  for (StoreOp store : listOps<StoreOp>(launch))
    if (auto sweep = dyn_cast<SweepOp>(store->getParentOp());
        sweep && store.getNontemporal() && !store.getAlignment() &&
        fillsRow(sweep, store, Variance(launch)))
      LineWriter(launch, sweep, store).run();
}
