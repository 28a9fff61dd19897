#include "Overlap/Trailing.h"

#include "Support/Cut.h"
#include "Support/Slices.h"
#include "Support/Steps.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Trailer {
public:
  Trailer(LaunchOp launch, RangeOp row, SweepOp first, SweepOp second)
      : launch(launch), loop(getUnitLoop(launch)), row(row), first(first),
        second(second), b(second) {}

  void run(ArrayRef<StoreOp> keeping);

private:
  bool isInLoop(Value value) {
    return loop.getRegion().isAncestor(value.getParentRegion());
  }
  Values listResults();
  /// Builds what `op` needs as it is for another unit, whose first sweep gave
  /// `given`, and gives the copy of `op`.
  Operation *cloneFor(Operation *op, Value unit, ValueRange given,
                      IRMapping &copies);
  ReduceOp findEarlyMax();
  SweepOp isolateMax(ReduceOp max);
  Value isFullInEveryRow(Value block);
  void writeEndsFirst(SweepOp previous, Value exists);
  void writeWhileKeeping(SweepOp previous, Value exists,
                         ArrayRef<StoreOp> keeping);

  LaunchOp launch;
  scf::ForOp loop;
  RangeOp row;
  SweepOp first, second;
  CodeBuilder b;
  /// What the second sweep takes from the first.
  Values results;
};
} // namespace

Values Trailer::listResults() {
  SetVector<Value> found;
  for (Value input : getInputs(second))
    if (Operation *op = input.getDefiningOp();
        op && isInLoop(input) &&
        llvm::is_contained(
            findSlice(op, [&](Value value) { return isInLoop(value); }), first))
      found.insert(input);
  return Values(found.getArrayRef());
}

Operation *Trailer::cloneFor(Operation *op, Value unit, ValueRange given,
                             IRMapping &copies) {
  copies.map(loop.getInductionVar(), unit);
  copies.map(ArrayRef(results).take_front(given.size()), given);
  return cloneSlice(b, op, copies,
                    [&](Value value) { return isInLoop(value); });
}

/// A row of one block would wait for its max, so that is found two rows early:
/// LLVM would sink the last steps of one that the next row needs.
ReduceOp Trailer::findEarlyMax() {
  auto reductions = first.getOps<ReduceOp>();
  if (!getTiling(row).once || reductions.empty())
    return nullptr;
  ReduceOp max = *reductions.begin();
  return max->hasAttr(ReduceOp::kQuick) &&
                 !isCostly(max.getValue(), first.getAxis(), Variance(launch))
             ? max
             : nullptr;
}

/// Builds a sweep that finds just `max`.
SweepOp Trailer::isolateMax(ReduceOp max) {
  b.setInsertionPoint(first);
  auto sweep = SweepOp::create(b, max.getType(), row.getAxis());
  b.setInsertionPointToEnd(sweep.getBody());
  IRMapping copies;
  copies.map(first.getAxis(), sweep.getAxis());
  Operation *copy = cloneSlice(b, max, copies, [&](Value value) {
    return value.getParentBlock() == first.getBody();
  });
  YieldOp::create(b, copy->getResults());
  return sweep;
}

/// Whether a block is full, whatever a row's head, and clear of the slots that
/// the head's masked tile spills into. Only there do two rows' slots agree.
Value Trailer::isFullInEveryRow(Value block) {
  const Tiling &tiling = getTiling(row);
  Value number = WindowOp::create(b, block).getNumber();
  Value latestEnd = b.add(b.mul(number, tiling.block), tiling.simd);
  Value isPastHead = b.less(b.index(1), number);
  return b.both(isPastHead, b.less(latestEnd, row.getEnd()));
}

void Trailer::writeEndsFirst(SweepOp previous, Value exists) {
  b.setInsertionPoint(previous);
  auto ends = SweepOp::create(b, TypeRange(), previous.getOuter());
  b.setInsertionPointToEnd(ends.getBody());
  b.when(b.both(exists, b.negate(isFullInEveryRow(ends.getAxis()))), [&] {
    IRMapping copies;
    copies.map(previous.getAxis(), ends.getAxis());
    for (Operation &op : previous.getBody()->without_terminator())
      b.clone(op, copies);
  });
  YieldOp::create(b);
}

/// The last of the sums and prefetches that directly follow `store`.
static Operation *findEndOfLoop(StoreOp store) {
  Operation *last = store;
  for (Operation *op = store; op->getNumRegions() == 0 && op->getNextNode();
       op = op->getNextNode())
    if (isa<ReductionOpInterface, PrefetchOp>(op))
      last = op;
  return last;
}

void Trailer::writeWhileKeeping(SweepOp previous, Value exists,
                                ArrayRef<StoreOp> keeping) {
  Value block = first.getAxis(), writes = exists, index = block;
  b.setInsertionPointToStart(first.getBody());
  if (row.getHead()) {
    writes = b.both(exists, isFullInEveryRow(block));
    index = b.add(
        block, b.sub(getRange(previous.getOuter()).getHead(), row.getHead()));
  }
  IRMapping once;
  once.map(previous.getAxis(), index);
  auto copy = [&](Operation &op, IRMapping &copies) {
    Operation *made = b.clone(op, copies);
    if (isa<SlotOp, WindowOp>(made) && made->getOperand(0) == index)
      made->setOperand(0, block);
  };
  DenseSet<Value> varying = findVarying(previous.getAxis());
  SmallVector<Operation *> before, forEachIndex, after;
  for (Operation &op : previous.getBody()->without_terminator()) {
    auto varies = [&](Value value) { return varying.contains(value); };
    if (isa<WindowOp>(op) || llvm::none_of(getInputs(&op), varies)) {
      after.push_back(&op);
    } else {
      before.append(std::exchange(after, {}));
      forEachIndex.push_back(&op);
    }
  }
  for (Operation *op : before)
    copy(*op, once);
  // After the sum, the stores are sure to be in its loop and not in the max's.
  for (StoreOp store : keeping) {
    if (Operation *last = findEndOfLoop(store); last != store)
      store->moveAfter(last);
    b.setInsertionPoint(store);
    b.when(writes, [&] {
      IRMapping copies = once;
      for (Operation *op : forEachIndex)
        copy(*op, copies);
    });
  }
  // What follows a block's stores sends their lines on.
  b.setInsertionPoint(first.getBody()->getTerminator());
  if (!after.empty())
    b.when(writes, [&] {
      for (Operation *op : after)
        copy(*op, once);
    });
}

void Trailer::run(ArrayRef<StoreOp> keeping) {
  results = listResults();
  ReduceOp max = findEarlyMax();
  SweepOp finder = max ? isolateMax(max) : nullptr;

  // The loop carries the previous row's results, and then any maxima.
  b.setInsertionPoint(loop);
  Value begin = launch.getFirstUnit(), last = b.add(launch.getEndUnit(), -1);
  auto lookAhead = [&](Value unit, const Values &maxima) {
    IRMapping copies;
    return Values{
        maxima.back(),
        cloneFor(finder, b.min(unit, last), {}, copies)->getResult(0)};
  };
  auto getZero = [&](Value like) {
    return b.constant(b.getZeroAttr(like.getType()));
  };
  Values carried = llvm::map_to_vector<4>(results, getZero);
  if (max)
    carried.append(b.loop(begin, b.add(begin, 2), b.index(1),
                          Values(2, getZero(max)), lookAhead));
  IRRewriter rewriter(b);
  loop = cast<scf::ForOp>(**loop.replaceWithAdditionalIterOperands(
      rewriter, carried, /*replaceInitOperandUsesInLoop=*/false));
  Value unit = loop.getInductionVar();
  ValueRange before = loop.getRegionIterArgs();

  b.setInsertionPointAfter(loop);
  IRMapping ofLast, ofPrevious;
  cloneFor(second, last, loop.getResults().take_front(results.size()), ofLast);
  b.setInsertionPoint(first);
  Value exists = b.less(begin, unit);
  auto previous =
      cast<SweepOp>(cloneFor(second, b.max(b.add(unit, -1), begin),
                             before.take_front(results.size()), ofPrevious));
  if (row.getHead())
    writeEndsFirst(previous, exists);
  writeWhileKeeping(previous, exists, keeping);

  Values after = results;
  if (max) {
    b.setInsertionPoint(loop.getBody()->getTerminator());
    after.append(lookAhead(b.add(unit, 2), Values(before.take_back(2))));
    max.replaceAllUsesWith(before[results.size()]);
    finder.erase();
  }
  loop.getBody()->getTerminator()->setOperands(after);
  previous.erase();
  second.erase();
}

void softmax::writeRowsLate(LaunchOp launch, RangeOp row) {
  SmallVector<SweepOp> sweeps = listSweeps(row);
  if (sweeps.size() != 2 || sweeps.back().getNumResults() != 0 ||
      getUnitLoop(launch).getNumResults() != 0 ||
      !listOps<OfferOp>(launch).empty() ||
      !llvm::hasSingleElement(listOps<DecayOp>(launch)) ||
      listOps<DecayOp>(sweeps.front()).empty())
    return;
  auto keeping = llvm::filter_to_vector(
      listOps<StoreOp>(sweeps.front()), [](StoreOp store) {
        return store.getIndices().front().getDefiningOp<SlotOp>() != nullptr;
      });
  if (!keeping.empty())
    Trailer(launch, row, sweeps.front(), sweeps.back()).run(keeping);
}
