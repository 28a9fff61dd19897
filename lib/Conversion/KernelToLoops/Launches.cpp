// A split row meets in memory between sweeps. So it takes a launch for each
// sweep, which starts by combining the partial results of those before it.

#include "KernelToLoops/Launches.h"

#include "KernelToLoops/RowEmitter.h"
#include "KernelToLoops/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

/// Stores wait for memory and exponentials for arithmetic, so one hides the
/// other.
static void emitTrailingRows(Emission &emission, const Plan &plan,
                             LaunchOp launch) {
  CodeBuilder &b = emission.b;
  Value first = launch.getFirstUnit(), end = launch.getEndUnit();
  Values none =
      Monoid::of(plan.sweeps.front().collectives.front()).getIdentity(b, 1);
  Values last = b.loop(first, end, b.index(1), none,
                       [&](Value unit, const Values &before) {
                         RowEmitter previous(emission, plan, launch,
                                             b.max(b.add(unit, -1), first), 1);
                         previous.resume(before);
                         return RowEmitter(emission, plan, launch, unit, 1)
                             .reduceWhileWriting(previous, b.less(first, unit));
                       });
  RowEmitter row(emission, plan, launch, b.add(end, -1), 1);
  row.resume(last);
  row.writeRow();
}

/// Launches the sweeps from `first` to `last` on `groups` groups of rows.
static void emitLaunch(Emission &emission, const Plan &plan, Value groups,
                       size_t first, size_t last) {
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  bool walksRow = last < plan.sweeps.size() || !plan.rowOutputs.empty();
  int64_t slices = walksRow ? schedule.splits : 1;

  Value cost = b.index(schedule.isAcross() ? schedule.width : 1);
  for (auto [axis, extent] : llvm::enumerate(emission.extents))
    if (!emission.batchAxes.contains(axis) &&
        !(emission.product && axis == emission.product->axes.depth))
      cost = b.mul(cost, extent);
  Value scratch = b.index(0);
  if (schedule.residency == Residency::Scratch && !plan.peaks.empty())
    scratch = b.mul(RowWalk::getScratchSize(b, schedule,
                                            emission.extents[*emission.rowAxis],
                                            /*basesOnly=*/plan.keepsInOutput),
                    getByteSize(plan.peaks.front().score.getType()));

  auto launch =
      LaunchOp::create(b, b.mul(groups, slices), b.div(cost, slices), scratch,
                       schedule.getThreadsPerGroup(), schedule.cluster);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(launch.getBody());
  if (schedule.trailing && plan.isPlainlyBlocked)
    return emitTrailingRows(emission, plan, launch);
  b.loop(launch.getFirstUnit(), launch.getEndUnit(), [&](Value unit) {
    RowEmitter(emission, plan, launch, unit, slices).emit(first, last);
  });
}

void softmax::emitLaunches(Emission &emission) {
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  Plan plan(emission);
  Value groups = b.ceilDiv(countRowTiles(emission), schedule.rows);
  if (schedule.splits == 1)
    return emitLaunch(emission, plan, groups, 0, plan.sweeps.size());

  Values workspace;
  Value slots = b.mul(groups, schedule.rows * schedule.splits *
                                  (schedule.isAcross() ? schedule.width : 1));
  for (const Sweep &sweep : plan.sweeps)
    for (Operation *collective : sweep.collectives)
      for (TypedAttr member : Monoid::of(collective).identity) {
        workspace.push_back(memref::AllocOp::create(
            b, MemRefType::get(ShapedType::kDynamic, member.getType()), slots));
        plan.partials[collective].push_back(workspace.back());
      }
  for (size_t sweep = 0; sweep <= plan.sweeps.size(); ++sweep)
    emitLaunch(emission, plan, groups, sweep, sweep);
  for (Value buffer : workspace)
    memref::DeallocOp::create(b, buffer);
}
