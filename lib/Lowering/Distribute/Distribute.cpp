// Gives each worker its share of a range, and has the workers meet after it:
//
//   j = range 0 to n           j = range 0 to n worker w
//   m = max x over j     =>    m = all_reduce (max x over j)
//   store m, M[i]              if w == 0: store m, M[i]

#include "Distribute/Lists.h"
#include "Distribute/Split.h"
#include "Support/Buffers.h"
#include "Support/Combine.h"
#include "Support/Cut.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Lowering/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_DISTRIBUTEPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// A worker's exponentials stay under the max of its own share.
static bool needsOwnShare(OpOperand &use) {
  auto split = dyn_cast<SplitExpOp>(use.getOwner());
  auto online = use.get().getDefiningOp<OnlineOp>();
  return split && online && online.getBlock() &&
         split.getScore() == online.getScore();
}

static void exchange(ReductionOpInterface reduction) {
  const Tiling &tiling = getTiling(reduction.getAxis());
  if (tiling.workers * tiling.fold == 1 || tiling.isFragments())
    return;
  Operation *whole = getWholeOp(reduction, reduction.getAxis());
  Values partial = whole == reduction ? Values(whole->getResults())
                                      : getCombinedResults(whole, reduction);
  CodeBuilder b(reduction);
  b.setInsertionPointAfter(whole);
  AllReduceOp all = foldWorkers(b, reduction.getMonoid(), partial,
                                tiling.workers * tiling.fold, tiling.stride);
  if (tiling.fold > 1)
    all->setAttr(AllReduceOp::kInLanes, b.getUnitAttr());
  for (auto [own, total] : llvm::zip(partial, all.getResults()))
    own.replaceUsesWithIf(total, [&](OpOperand &use) {
      return use.getOwner() != all && !needsOwnShare(use);
    });
}

/// The row's range, and those with which rounds read it again.
static SmallVector<RangeOp> listReadings(LaunchOp launch, RangeOp row) {
  return llvm::filter_to_vector(listOps<RangeOp>(launch), [&](RangeOp range) {
    return range.getTilingAttr() == row.getTilingAttr();
  });
}

/// Has each group take `rows` units at once, and gives whether a worker's unit
/// exists. One that does not still meets the others, with an empty row.
static Value groupRows(LaunchOp launch, RangeOp row) {
  const Tiling &tiling = getTiling(row);
  if (tiling.rows == 1)
    return nullptr;
  CodeBuilder b(launch);
  Value units = launch.getUnits();
  launch.getUnitsMutable().set(b.ceilDiv(units, tiling.rows));

  scf::ForOp loop = getUnitLoop(launch);
  Value group = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(group.getUses()));
  b.setInsertionPointToStart(loop.getBody());
  Value place = tiling.stride > 1 ? b.rem(launch.getWorker(), tiling.rows)
                                  : b.div(launch.getWorker(), tiling.workers);
  Value unit = b.add(b.mul(group, tiling.rows), place);
  Value exists = b.less(unit, units);
  unit = b.select(exists, unit, b.index(0));
  for (OpOperand *use : uses)
    use->set(unit);

  for (RangeOp range : listReadings(launch, row)) {
    b.setInsertionPoint(range);
    range.getEndMutable().set(
        b.select(exists, range.getEnd(), range.getBegin()));
  }
  return exists;
}

static void assignWorker(LaunchOp launch, RangeOp range) {
  const Tiling &tiling = getTiling(range);
  CodeBuilder b(range);
  Value worker = b.div(launch.getWorker(), tiling.stride);
  auto all = static_cast<int64_t>(launch.getThreads() * launch.getCluster());
  if (tiling.workers * tiling.stride < all)
    worker = b.rem(worker, tiling.workers);
  range.getWorkerMutable().assign(worker);
}

/// Of the workers that have the same element of an output, the first writes it.
static void guardStores(LaunchOp launch, RangeOp row, Value rowExists,
                        ArrayRef<RangeOp> shared) {
  Variance variance(launch);
  for (StoreOp store : listOps<StoreOp>(launch)) {
    if (isPrivate(store.getBuffer()))
      continue;
    Values axes = variance.axesOf(store->getOperands());
    auto differs = [&](RangeOp range) {
      return llvm::any_of(axes, [&](Value axis) {
        return getTiling(axis).workers == getTiling(range).workers &&
               getTiling(axis).stride == getTiling(range).stride &&
               (range == row) == (getRange(axis) == row);
      });
    };
    CodeBuilder b(store);
    Value writes = differs(row) ? nullptr : rowExists;
    for (RangeOp range : shared)
      if (!differs(range))
        writes = b.both(writes, b.equal(range.getWorker(), b.index(0)));
    if (!writes)
      continue;
    auto branch = scf::IfOp::create(b, writes, /*withElseRegion=*/false);
    store->moveBefore(branch.thenYield());
    sinkInto(branch);
  }
}

static RangeOp findRow(LaunchOp launch) {
  for (RangeOp range : getUnitLoop(launch).getOps<RangeOp>())
    if (getTiling(range).block != 0)
      return range;
  return nullptr;
}

static void shareAmongWorkers(LaunchOp launch) {
  RangeOp row = findRow(launch);
  const Tiling &tiling = getTiling(row);
  if (tiling.group == 1)
    return;
  launch.setThreads(tiling.group);
  if (tiling.isFragments())
    return;
  launch.setCluster(
      std::max<int64_t>(tiling.workers * tiling.rows / tiling.group, 1));
  Value rowExists = groupRows(launch, row);
  SmallVector<RangeOp> shared;
  for (RangeOp range : getUnitLoop(launch).getOps<RangeOp>())
    if (getTiling(range).workers > 1) {
      assignWorker(launch, range);
      shared.push_back(range);
    }
  for (RangeOp range : listReadings(launch, row))
    if (tiling.workers > 1 && !range.getWorker())
      assignWorker(launch, range);
  guardStores(launch, row, rowExists, shared);
}

static LogicalResult distribute(LaunchOp launch) {
  RangeOp row = findRow(launch);
  if (!row)
    return success();
  for (auto reduction : listOps<ReductionOpInterface>(launch))
    exchange(reduction);
  SmallVector<LaunchOp> launches{launch};
  if (getTiling(row).splits > 1)
    launches = splitRows(launch, row);
  for (LaunchOp each : launches) {
    llvm::for_each(listOps<OfferOp>(each), mergeLists);
    shareAmongWorkers(each);
  }
  return success();
}

namespace {
struct DistributePass : softmax::impl::DistributePassBase<DistributePass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(getOperation(), Step::Sweeps, Step::Distribute,
                               distribute)))
      signalPassFailure();
  }
};
} // namespace
