#include "KernelToLoops/RowEmitter.h"

#include "KernelToLoops/Bundle.h"
#include "KernelToLoops/Panel.h"
#include "KernelToLoops/Rows.h"

using namespace mlir;
using namespace mlir::softmax;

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
    exponentials.emplace(row, *walk, plan, launch, unit);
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
         llvm::zip(current.collectives, reductions, partials))
      conclude(op, *reduction, partial, number == last);
    if (number == last)
      return;
  }
  write();
}

void RowEmitter::emitBundle(std::deque<RowEmitter> &rows, size_t last) {
  const Sweep &only = rows.front().plan.sweeps.front();
  Reductions members;
  for (RowEmitter &row : rows)
    members.push_back(std::move(row.createReductions(only).front()));
  SmallVector<Values> partials = sweepBundle(*rows.front().walk, members);
  for (auto [row, member, partial] : llvm::zip(rows, members, partials)) {
    row.conclude(only.collectives.front(), *member, partial, last == 0);
    if (last != 0)
      row.write();
  }
}

void RowEmitter::conclude(Operation *collective, Reduction &reduction,
                          const Values &partial, bool isForLater) {
  Values total = reduction.exchange(partial, schedule);
  if (isForLater)
    storePartial(collective, total);
  else
    reduction.publish(total);
}

void RowEmitter::write() {
  writeOtherOutputs();
  if (plan.rowOutputs.empty())
    return;
  if (plan.lastingScratch)
    exponentials->assumeKept();
  writeRow();
}

Value RowEmitter::findMax() {
  return findBlockMax(row, plan.peaks.front().score, walk->getOnlyBlock());
}

Values RowEmitter::reduceWhileWriting(RowEmitter &previous, Value exists,
                                      Value max) {
  if (max)
    walk->getOnlyBlock().bases[plan.peaks.front().score] = max;
  Reductions reductions = createReductions(plan.sweeps.front());
  // Peeled rows share their slots only away from the ends, which are written
  // first.
  Value shift = walk->getHead()
                    ? b.sub(previous.walk->getHead(), walk->getHead())
                    : nullptr;
  if (shift)
    previous.writeRow([&](RowBlock &block) {
      return b.both(exists, b.negate(walk->isFullInEveryRow(block)));
    });

  std::optional<RowBlock> behind;
  Value writes;
  exponentials->beforeKeeping = [&](Tile &tile) {
    b.when(writes, [&] {
      Position position = tile.position;
      position.index = shift ? b.add(position.index, shift) : position.index;
      Tile written(previous.row, *emission.rowAxis, position, tile.slot);
      behind->runPrologue(written);
      storeOutputs(written, evaluateOutputs(written));
    });
  };
  Values results =
      sweep(*walk, reductions, [&](RowBlock &block) {
        writes =
            b.both(exists, shift ? walk->isFullInEveryRow(block) : nullptr);
        behind.emplace(previous.row, *emission.rowAxis, schedule.simd,
                       block.getNumber());
        previous.exponentials->enterBlock(*behind, /*finished=*/1);
      }).front();
  exponentials->beforeKeeping = nullptr;
  reductions.front()->publish(results);
  writeOtherOutputs();
  return results;
}

void RowEmitter::resume(const Values &results) {
  createReductions(plan.sweeps.front()).front()->publish(results);
  exponentials->assumeKept();
}

void RowEmitter::writeOtherOutputs() {
  Value isFirst =
      b.both(b.equal(worker, b.index(0)), b.equal(sliceNumber, b.index(0)));
  for (unsigned output : plan.otherOutputs)
    b.when(b.both(rowExists, isFirst), [&] {
      AxisSet axes = AxisSet::of(emission.kernel.getOutputMap(output));
      writeOther(row, output, (axes - emission.batchAxes).list());
    });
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

void RowEmitter::writeRow(function_ref<Value(RowBlock &)> isWanted) {
  bool backwards = schedule.residency == Residency::Streaming &&
                   schedule.simd == 1 && !plan.sweeps.empty();
  unsigned finished = plan.sweeps.empty() ? 0 : plan.sweeps.back().after + 1;
  walk->forEachBlock({}, backwards, [&](RowBlock &block, const Values &) {
    b.when(isWanted ? isWanted(block) : nullptr, [&] {
      exponentials->enterBlock(block, finished);
      block.forEach([&](Tile &tile) { return evaluateOutputs(tile); },
                    [&](Tile &tile, const Values &values) {
                      storeOutputs(tile, values);
                    });
    });
    return Values();
  });
}

Values RowEmitter::evaluateOutputs(Tile &tile) {
  Values values;
  for (unsigned output : plan.rowOutputs)
    values.push_back(tile.scope.evaluate(emission.kernel.getYielded()[output]));
  return values;
}

void RowEmitter::storeOutputs(Tile &tile, const Values &values) {
  for (auto [output, value] : llvm::zip(plan.rowOutputs, values))
    tile.scope.store(output, value);
}
