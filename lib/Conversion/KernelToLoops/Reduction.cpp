// Sweeps, and the reduction behind `softmax.reduce`.

#include "KernelToLoops/Reduction.h"

using namespace mlir;
using namespace mlir::softmax;

Reduction::Reduction(Scope &row, Monoid monoid, ValueRange results)
    : row(row), b(row.getEmission().b), monoid(std::move(monoid)),
      lanes(this->monoid.identity.size(), 1) {
  for (auto [own, result] : llvm::zip(lanes, results))
    own = row.getLanes(row.getEmission().analysis.axesOf(result));
}

Values Reduction::start() { return monoid.getIdentity(b, lanes); }

Values Reduction::extend(Values running, RowBlock &block) {
  return monoid.combine(b, running, reduce(block));
}

Values Reduction::exchange(const Values &partial, const Schedule &schedule) {
  if (schedule.fold > 1)
    return monoid.foldParts(b, partial, schedule.fold);
  return monoid.foldWorkers(b, partial, schedule.getWorkersPerRow(),
                            schedule.isAcross() ? schedule.rows : 1);
}

namespace {
class PlainReduction : public Reduction {
public:
  PlainReduction(Scope &row, ReduceKind kind, Value value, Value result)
      : Reduction(row, Monoid::of(kind, value.getType()), {result, result}),
        kind(kind), value(value), result(result) {}

  Values reduce(RowBlock &block) override {
    return block.reduce(monoid, lanes, [&](Tile &tile) {
      Values terms{tile.scope.evaluate(value)};
      if (kind == ReduceKind::ArgMax)
        terms.push_back(
            tile.scope.evaluate(result.getDefiningOp<ReduceOp>().getAxis()));
      return terms;
    });
  }

  void publish(const Values &total) override {
    Value answer = total.back();
    if (kind == ReduceKind::ArgMax)
      answer = b.select(b.equal(answer, b.constant(monoid.identity.back())),
                        b.index(-1), answer);
    row.define(result, answer);
  }

private:
  ReduceKind kind;
  Value value, result;
};

/// Compensates between blocks, so that the error does not grow with the row.
class FloatSum : public PlainReduction {
public:
  using PlainReduction::PlainReduction;

  Values start() override {
    Value zero = Reduction::start().front();
    return {zero, zero};
  }

  Values extend(Values running, RowBlock &block) override {
    running[1] = b.add(running[1], reduce(block).front());
    carryInto(b, running[0], running[1]);
    return running;
  }

  Values settle(Values running) override { return {running.front()}; }
};
} // namespace

std::unique_ptr<Reduction> softmax::createReduction(Scope &row,
                                                    Operation *collective,
                                                    Exponentials *exponentials,
                                                    Value only) {
  if (auto topK = dyn_cast<TopKOp>(collective))
    return createTopKReduction(row, topK,
                               only ? Schedule() : row.getEmission().schedule);
  auto online = dyn_cast<OnlineOp>(collective);
  if (online && only != online.getMax())
    return createOnlineReduction(row, online, exponentials, only);

  ReduceKind kind =
      online ? ReduceKind::Max : cast<ReduceOp>(collective).getKind();
  Value value = collective->getOperand(0), result = collective->getResult(0);
  if (Monoid::of(kind, value.getType()).rounds)
    return std::make_unique<FloatSum>(row, kind, value, result);
  return std::make_unique<PlainReduction>(row, kind, value, result);
}

static Values extendUnlessHidden(Reduction &reduction, const Values &running,
                                 RowBlock &block) {
  Value hidden = reduction.testHidden(block);
  if (!hidden)
    return reduction.extend(running, block);
  CodeBuilder &b = reduction.getRow().getEmission().b;
  b.when(hidden, [&] {
    RowBlock empty = block.reopen();
    reduction.skip(empty);
  });
  return b.update(b.negate(hidden), running, [&] {
    RowBlock visible = block.reopen();
    return reduction.extend(running, visible);
  });
}

SmallVector<Values> softmax::sweep(RowWalk &walk, const Reductions &reductions,
                                   function_ref<void(RowBlock &)> enterBlock) {
  SmallVector<Values> states;
  if (walk.hasOneBlock()) {
    enterBlock(walk.getOnlyBlock());
    for (const auto &reduction : reductions)
      states.push_back(reduction->reduce(walk.getOnlyBlock()));
    return states;
  }

  auto pack = [&] {
    Values packed;
    for (const Values &state : states)
      llvm::append_range(packed, state);
    return packed;
  };
  auto unpack = [&](ArrayRef<Value> packed) {
    for (Values &state : states)
      for (Value &value : state)
        value = packed.consume_front();
  };
  for (const auto &reduction : reductions)
    states.push_back(reduction->start());
  unpack(walk.forEachBlock(
      pack(), /*backwards=*/false, [&](RowBlock &block, const Values &carried) {
        enterBlock(block);
        unpack(carried);
        for (auto [state, reduction] : llvm::zip(states, reductions))
          state = extendUnlessHidden(*reduction, state, block);
        return pack();
      }));
  for (auto [state, reduction] : llvm::zip(states, reductions))
    state = reduction->settle(state);
  return states;
}

void softmax::reduceSerially(Scope &scope, OpResult result) {
  Emission &emission = scope.getEmission();
  auto collective = cast<CollectiveOpInterface>(result.getOwner());
  Slice whole;
  whole.axis = positionOf(collective.getAxis());
  whole.begin = whole.worker = whole.thread = emission.b.index(0);
  whole.end = emission.extents[whole.axis];

  RowWalk walk(scope, Schedule(), whole);
  Reductions reductions;
  reductions.push_back(createReduction(scope, collective, nullptr, result));
  reductions.front()->publish(
      sweep(walk, reductions, [](RowBlock &) {}).front());
}
