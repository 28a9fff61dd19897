// Lays a kernel's rows over the units of a launch, and runs each row's sweeps.
//
// A split row meets in memory between sweeps. So it takes a launch for each
// sweep, which starts by combining the partial results of those before it.

#include "KernelToLoops/RowEmitter.h"

#include "KernelToLoops/Exponentials.h"
#include "KernelToLoops/MatrixProduct.h"
#include "KernelToLoops/Panel.h"
#include "KernelToLoops/Reduction.h"
#include "KernelToLoops/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

std::optional<unsigned> softmax::findLeadBuffer(const Emission &emission) {
  for (unsigned buffer = emission.buffers.size(); buffer-- > 0;)
    if (emission.rowAxis && emission.buffers[buffer].isAligned() &&
        emission.buffers[buffer].isContiguousAlong(*emission.rowAxis) &&
        (emission.batchAxes | AxisSet::of(*emission.rowAxis))
            .contains(AxisSet::of(emission.buffers[buffer].getMap())))
      return buffer;
  return std::nullopt;
}

namespace {
/// The collectives that one pass over a row computes.
struct Sweep {
  /// The sweeps that it waits for.
  unsigned after = 0;
  SmallVector<Operation *> collectives;
};

/// What every launch of a kernel shares.
struct Plan {
  explicit Plan(Emission &emission);

  SmallVector<Sweep> sweeps;
  SmallVector<Peak> peaks;
  /// The outputs with an element for each of a row's, and all others.
  SmallVector<unsigned> rowOutputs, otherOutputs;
  /// For a split row: a buffer for each member of each partial result.
  DenseMap<Operation *, Values> partials;
};

/// Emits one unit of a launch: one worker's part in one row.
class RowEmitter {
public:
  RowEmitter(Emission &emission, const Plan &plan, LaunchOp launch, Value unit,
             int64_t slices);

  /// Runs the sweeps from `first` to `last`, where the one past those that
  /// reduce is the one that writes.
  void emit(size_t first, size_t last);

private:
  Slice makeSlice();
  Reductions createReductions(const Sweep &sweep);
  void storePartial(Operation *collective, const Values &partial);
  Values loadPartials(Operation *collective, const Reduction &reduction);
  PackedMatrix getPartials(Value buffer, int64_t lanes);
  void writeRow();
  void writeOther(Scope &scope, unsigned output, ArrayRef<unsigned> axes);

  Emission &emission;
  CodeBuilder &b;
  const Schedule &schedule;
  const Plan &plan;
  int64_t slices;
  Scope row;
  Value rowNumber, sliceNumber, worker, thread;
  /// Workers past the last row still meet the others, with an empty row.
  Value rowExists;
  std::optional<RowWalk> walk;
  std::optional<Exponentials> exponentials;
};
} // namespace

Plan::Plan(Emission &emission) {
  KernelOp kernel = emission.kernel;
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output) {
    bool fillsRow = emission.rowAxis &&
                    AxisSet::of(kernel.getOutputMap(output)) ==
                        (emission.batchAxes | AxisSet::of(*emission.rowAxis));
    (fillsRow ? rowOutputs : otherOutputs).push_back(output);
  }
  if (!emission.rowAxis)
    return;

  std::map<unsigned, Sweep> byLevel;
  for (Operation *collective :
       emission.analysis.getRowCollectives(*emission.rowAxis)) {
    unsigned after = emission.analysis.sweepsBefore(collective->getResult(0),
                                                    *emission.rowAxis) -
                     1;
    byLevel[after].after = after;
    byLevel[after].collectives.push_back(collective);
  }
  llvm::append_range(sweeps, llvm::make_second_range(byLevel));
  peaks = findPeaks(kernel, emission.analysis);
}

RowEmitter::RowEmitter(Emission &emission, const Plan &plan, LaunchOp launch,
                       Value unit, int64_t slices)
    : emission(emission), b(emission.b), schedule(emission.schedule),
      plan(plan), slices(slices), row(emission) {
  // Neighbouring threads take neighbouring memory, which lies along the row or
  // across rows.
  Value number = launch.getThreads() == 1 ? b.index(0) : launch.getWorker();
  int64_t workers = schedule.getWorkersPerRow();
  Value rowInGroup = schedule.rows == 1    ? b.index(0)
                     : schedule.isAcross() ? b.rem(number, schedule.rows)
                                           : b.div(number, workers);
  worker = schedule.isAcross() ? b.div(number, schedule.rows)
                               : b.rem(number, workers);
  thread = b.rem(number, schedule.getThreadsPerGroup());
  sliceNumber = b.rem(unit, slices);
  rowNumber = b.add(b.mul(b.div(unit, slices), schedule.rows), rowInGroup);
  if (schedule.rows > 1 && !schedule.sharesDepth())
    rowExists = b.less(rowNumber, countRowTiles(emission));
  bindBatchAxes(row, b.select(rowExists, rowNumber, b.index(0)));
  if (emission.product) {
    unsigned depth = emission.product->axes.depth;
    row.bind(depth,
             placeTile(emission, depth, b.mul(rowInGroup, schedule.depth),
                       schedule.depth));
  }

  if (emission.rowAxis) {
    walk.emplace(row, schedule, makeSlice());
    exponentials.emplace(row, *walk, plan.peaks, launch.getScratchBuffer());
  }
}

Slice RowEmitter::makeSlice() {
  Slice slice;
  slice.axis = *emission.rowAxis;
  slice.worker = worker;
  slice.thread = thread;
  slice.begin = b.index(0);
  slice.end = b.select(rowExists, emission.extents[slice.axis], b.index(0));
  if (slices > 1) {
    int64_t grain = (schedule.isAcross() ? 1 : schedule.width) *
                    schedule.getWorkersPerRow();
    Value length = b.mul(b.ceilDiv(slice.end, slices * grain), grain);
    slice.begin = b.min(b.mul(sliceNumber, length), slice.end);
    slice.end = b.min(b.add(slice.begin, length), slice.end);
  }
  std::optional<unsigned> lead = findLeadBuffer(emission);
  if (schedule.alignment == Alignment::Peeled && lead) {
    Value address =
        Scope(row, slice.axis, Position(slice.begin)).getAddress(*lead);
    slice.head = b.rem(b.sub(b.index(0), address), schedule.getAlignmentUnit());
  }
  return slice;
}

Reductions RowEmitter::createReductions(const Sweep &sweep) {
  Reductions reductions;
  for (Operation *collective : sweep.collectives)
    reductions.push_back(createReduction(row, collective, &*exponentials));
  return reductions;
}

/// A row of the matrix for each slice of this row.
PackedMatrix RowEmitter::getPartials(Value buffer, int64_t lanes) {
  return {buffer, b.mul(rowNumber, schedule.splits * lanes), lanes};
}

void RowEmitter::storePartial(Operation *collective, const Values &partial) {
  b.when(b.equal(worker, b.index(0)), [&] {
    for (auto [value, buffer] :
         llvm::zip(partial, plan.partials.at(collective)))
      getPartials(buffer, lanesOf(value))
          .store(b, sliceNumber, b.index(0), value);
  });
}

/// Combines this worker's share of the row's partial results.
Values RowEmitter::loadPartials(Operation *collective,
                                const Reduction &reduction) {
  const Monoid &monoid = reduction.getMonoid();
  ArrayRef<int64_t> lanes = reduction.getLanes();
  auto load = [&](Value slice) {
    Values partial;
    for (auto [buffer, own] : llvm::zip(plan.partials.at(collective), lanes))
      partial.push_back(
          getPartials(buffer, own).load(b, slice, b.index(0), own));
    return partial;
  };
  int64_t workers = schedule.getWorkersPerRow();
  // A pairwise sum is unrolled, which would be too much code for wide states.
  if (schedule.isAcross())
    return b.loop(worker, b.index(schedule.splits), b.index(workers),
                  monoid.getIdentity(b, lanes),
                  [&](Value slice, const Values &state) {
                    return monoid.combine(b, state, load(slice));
                  });
  SmallVector<Values> share;
  for (int64_t first = 0; first < schedule.splits; first += workers) {
    Value slice = b.add(worker, first);
    Value exists = b.less(slice, b.index(schedule.splits));
    share.push_back(
        monoid.mask(b, exists, load(b.select(exists, slice, b.index(0)))));
  }
  return monoid.foldAll(b, share);
}

void RowEmitter::emit(size_t first, size_t last) {
  Panels panels(row);
  for (auto [number, current] : llvm::enumerate(plan.sweeps)) {
    Reductions reductions = createReductions(current);
    SmallVector<Values> partials;
    if (number < first)
      for (auto [op, reduction] : llvm::zip(current.collectives, reductions))
        partials.push_back(loadPartials(op, *reduction));
    else
      partials =
          sweep(*walk, reductions, [&, after = current.after](RowBlock &block) {
            exponentials->enterBlock(block, after);
          });

    for (auto [op, reduction, partial] :
         llvm::zip(current.collectives, reductions, partials)) {
      Values total = reduction->exchange(partial, schedule);
      if (number == last)
        storePartial(op, total);
      else
        reduction->publish(total);
    }
    if (number == last)
      return;
  }

  Value isFirst =
      b.both(b.equal(worker, b.index(0)), b.equal(sliceNumber, b.index(0)));
  for (unsigned output : plan.otherOutputs)
    b.when(b.both(rowExists, isFirst), [&] {
      AxisSet axes = AxisSet::of(emission.kernel.getOutputMap(output));
      writeOther(row, output, (axes - emission.batchAxes).list());
    });
  if (!plan.rowOutputs.empty())
    writeRow();
}

void RowEmitter::writeOther(Scope &scope, unsigned output,
                            ArrayRef<unsigned> axes) {
  if (axes.empty())
    return scope.store(output,
                       scope.evaluate(emission.kernel.getYielded()[output]));
  b.loop(b.index(0), emission.extents[axes.front()], [&](Value index) {
    Scope inner(scope, axes.front(), Position(index));
    writeOther(inner, output, axes.drop_front());
  });
}

void RowEmitter::writeRow() {
  bool backwards = schedule.residency == Residency::Streaming &&
                   schedule.simd == 1 && !plan.sweeps.empty();
  unsigned finished = plan.sweeps.empty() ? 0 : plan.sweeps.back().after + 1;
  walk->forEachBlock({}, backwards, [&](RowBlock &block, const Values &) {
    exponentials->enterBlock(block, finished);
    block.forEach(
        [&](Tile &tile) {
          Values values;
          for (unsigned output : plan.rowOutputs)
            values.push_back(
                tile.scope.evaluate(emission.kernel.getYielded()[output]));
          return values;
        },
        [&](Tile &tile, const Values &values) {
          for (auto [output, value] : llvm::zip(plan.rowOutputs, values))
            tile.scope.store(output, value);
        });
    return Values();
  });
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
    scratch = b.mul(RowWalk::getScratchSize(
                        b, schedule, emission.extents[*emission.rowAxis]),
                    getByteSize(plan.peaks.front().score.getType()));

  auto launch =
      LaunchOp::create(b, b.mul(groups, slices), b.div(cost, slices), scratch,
                       schedule.getThreadsPerGroup(), schedule.cluster);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(launch.getBody());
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
