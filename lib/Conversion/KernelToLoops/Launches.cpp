// A split row meets in memory between sweeps. So it takes a launch for each
// sweep, which starts by combining the partial results of those before it.

#include "KernelToLoops/Launches.h"

#include "KernelToLoops/BlockScores.h"
#include "KernelToLoops/RowEmitter.h"
#include "KernelToLoops/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

/// Stores wait for memory and exponentials for arithmetic, so one hides the
/// other. A row of one block would also wait for its max, so that is found two
/// rows early: LLVM would sink the last steps of one that the next row needs.
static void emitTrailingRows(Emission &emission, const Plan &plan,
                             LaunchOp launch) {
  CodeBuilder &b = emission.b;
  Value first = launch.getFirstUnit(), last = b.add(launch.getEndUnit(), -1);
  auto rowAt = [&](Value unit) {
    return RowEmitter(emission, plan, launch, unit, 1);
  };
  auto lookAhead = [&](Value unit, ArrayRef<Value> maxima) {
    return Values{maxima.back(), rowAt(b.min(unit, last)).findMax()};
  };

  // The loop carries the previous row's results, and then any maxima.
  Values carried =
      Monoid::of(plan.sweeps.front().collectives.front()).getIdentity(b, 1);
  size_t results = carried.size();
  if (rowAt(first).hasOneBlock() &&
      !BlockScores::isWorthwhile(emission, plan.peaks.front().score))
    carried.append(b.loop(first, b.add(first, 2), b.index(1),
                          {carried[0], carried[0]}, lookAhead));
  carried = b.loop(first, launch.getEndUnit(), b.index(1), carried,
                   [&](Value unit, ArrayRef<Value> before) {
                     ArrayRef<Value> maxima = before.drop_front(results);
                     RowEmitter previous = rowAt(b.max(b.add(unit, -1), first));
                     previous.resume(Values(before.take_front(results)));
                     Values after = rowAt(unit).reduceWhileWriting(
                         previous, b.less(first, unit),
                         maxima.empty() ? nullptr : maxima.front());
                     if (!maxima.empty())
                       after.append(lookAhead(b.add(unit, 2), maxima));
                     return after;
                   });
  RowEmitter row = rowAt(last);
  row.resume(Values(ArrayRef(carried).take_front(results)));
  row.writeRow();
}

/// For a row, or a slice of one, of `length`.
static Value countScratchBytes(Emission &emission, const Plan &plan,
                               Value length) {
  CodeBuilder &b = emission.b;
  return b.mul(RowWalk::getScratchSize(b, emission.schedule, length,
                                       /*basesOnly=*/plan.keepsInOutput),
               getByteSize(plan.peaks.front().score.getType()));
}

/// Launches the sweeps from `first` to `last` on `groups` groups of rows.
static void emitLaunch(Emission &emission, const Plan &plan, Value groups,
                       size_t first, size_t last) {
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  bool walksRow = last < plan.sweeps.size() || !plan.rowOutputs.empty();
  int64_t slices = walksRow ? schedule.splits : 1;

  int64_t bundle = first == 0 ? schedule.bundle : 1;

  Value cost = b.index(bundle * (schedule.isAcross() ? schedule.width : 1));
  for (auto [axis, extent] : llvm::enumerate(emission.extents))
    if (!emission.batchAxes.contains(axis) &&
        !(emission.product && axis == emission.product->axes.depth))
      cost = b.mul(cost, extent);
  Value scratch = b.index(0);
  if (schedule.residency == Residency::Scratch && !plan.peaks.empty() &&
      !plan.lastingScratch)
    scratch =
        countScratchBytes(emission, plan, emission.extents[*emission.rowAxis]);

  auto launch = LaunchOp::create(
      b, b.mul(b.div(groups, bundle), slices), b.div(cost, slices), scratch,
      schedule.getThreadsPerGroup(), schedule.cluster);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(launch.getBody());
  if (plan.trails)
    return emitTrailingRows(emission, plan, launch);
  b.loop(launch.getFirstUnit(), launch.getEndUnit(), [&](Value unit) {
    if (bundle == 1)
      return RowEmitter(emission, plan, launch, unit, slices).emit(first, last);
    Value slice = b.rem(unit, slices);
    unit = b.add(b.mul(b.sub(unit, slice), bundle), slice);
    std::deque<RowEmitter> rows;
    for (int64_t member = 0; member < bundle; ++member)
      rows.emplace_back(emission, plan, launch, b.add(unit, member * slices),
                        slices);
    RowEmitter::emitBundle(rows, last);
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
  if (plan.isPlainlyBlocked &&
      (schedule.capacity == 0 || schedule.capacity > schedule.block)) {
    Value longest =
        b.add(b.div(emission.extents[*emission.rowAxis], schedule.splits),
              schedule.width);
    // Threads do not share a cache line.
    plan.lastingShare =
        b.mul(b.ceilDiv(countScratchBytes(emission, plan, longest), 64), 64);
    plan.lastingScratch = memref::AllocOp::create(
        b, MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
        b.mul(slots, plan.lastingShare));
    workspace.push_back(plan.lastingScratch);
  }
  for (size_t sweep = 0; sweep <= plan.sweeps.size(); ++sweep)
    emitLaunch(emission, plan, groups, sweep, sweep);
  for (Value buffer : workspace)
    memref::DeallocOp::create(b, buffer);
}
