// The online and the blocked form of `softmax.online`.

#include "KernelToLoops/Exponentials.h"
#include "KernelToLoops/Masks.h"
#include "KernelToLoops/Reduction.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Each element is a state of its own, merged into the rest lane by lane.
class OnlineReduction : public Reduction {
public:
  OnlineReduction(Scope &row, OnlineOp op, ArrayRef<unsigned> sums,
                  AxisSet axes)
      : Reduction(row, Monoid::online(op.getScore().getType(), sums.size()),
                  axes),
        op(op), sums(sums) {}

  Values reduce(RowBlock &block) override {
    return block.reduce(monoid, lanes, [&](Tile &tile) {
      Value score = tile.scope.evaluate(op.getScore());
      Value isEmpty = b.equal(score, real(-INFINITY));
      Values state{score};
      for (unsigned sum : sums)
        state.push_back(b.select(isEmpty, real(0),
                                 tile.scope.evaluate(op.getWeights()[sum])));
      return state;
    });
  }

  void publish(const Values &total) override {
    define(op.getMax(), total.front());
    for (auto [sum, value] : llvm::zip(sums, llvm::drop_begin(total)))
      define(op.getSums()[sum], value);
  }

protected:
  Value real(double value) { return b.real(value, op.getScore().getType()); }
  int64_t countLanes(Value result) {
    return row.getLanes(row.getEmission().analysis.axesOf(result));
  }

  OnlineOp op;
  SmallVector<unsigned> sums;

private:
  /// A state is as wide as its widest member.
  void define(Value result, Value value) {
    row.define(result, countLanes(result) == 1 ? b.lane(value, 0) : value);
  }
};

/// Each block finds its max, then its sums with one exp for each element.
///
/// The running state is (max, base, totals..., pending...). The sums are
/// compensated and their base trails the max, so neither a long row nor a
/// slowly rising one adds error.
class BlockedReduction : public OnlineReduction {
public:
  BlockedReduction(Scope &row, OnlineOp op, ArrayRef<unsigned> sums,
                   AxisSet axes, Exponentials *exponentials)
      : OnlineReduction(row, op, sums, axes), exponentials(exponentials) {}

  Values reduce(RowBlock &block) override {
    Value score = op.getScore();
    Value max = block
                    .reduce(Monoid::of(ReduceKind::Max, score.getType()),
                            countLanes(op.getMax()),
                            [&](Tile &tile) {
                              return Values{tile.scope.evaluate(score)};
                            })
                    .front();
    if (exponentials)
      exponentials->keepBase(score, block, max);

    Value base = makeBase(b, max);
    Values state = block.reduce(
        Monoid::sums(score.getType(), sums.size()), lanes, [&](Tile &tile) {
          Value exponential =
              exponentials ? exponentials->computeAndKeep(score, tile, base)
                           : computeExponential(score, tile, base);
          Values terms;
          for (unsigned sum : sums)
            terms.push_back(
                b.mul(exponential, tile.scope.evaluate(op.getWeights()[sum])));
          return terms;
        });

    return makeBlockState(b, max, state);
  }

  Values start() override {
    Values state = Monoid::online(op.getScore().getType(), 2 * sums.size())
                       .getIdentity(b, lanes);
    state.insert(state.begin(), Value(state.front()));
    return state;
  }

  /// Scores that are products are worth a test of whether a mask hides them
  /// all.
  Values extend(Values running, RowBlock &block) override {
    Value hidden = row.getEmission().product && exponentials
                       ? testHidden(row, op.getScore(), block.range)
                       : nullptr;
    if (!hidden)
      return absorb(running, block);
    return b.loop(b.index(0), b.select(hidden, b.index(0), b.index(1)),
                  b.index(1), running, [&](Value, const Values &state) {
                    RowBlock visible = block.reopen();
                    return absorb(state, visible);
                  });
  }

  Values absorb(const Values &running, RowBlock &block) {
    Values addend = reduce(block);
    Value max = Monoid::of(ReduceKind::Max, op.getScore().getType())
                    .combine(b, {running.front()}, {addend.front()})
                    .front();
    addend.insert(addend.begin() + 1, sums.size(), b.spread(real(0), lanes));
    Values next(MergeOp::create(b, ArrayRef(running).drop_front(), addend,
                                /*lazy=*/true)
                    .getResults());
    for (size_t total = 1; total <= sums.size(); ++total)
      carryInto(b, next[total], next[total + sums.size()]);
    next.insert(next.begin(), max);
    return next;
  }

  /// Merging with an empty state at the true max brings the base up to it.
  Values settle(Values running) override {
    Values atMax = monoid.getIdentity(b, lanes);
    atMax.front() = running.front();
    return monoid.combine(
        b, Values(ArrayRef(running).slice(1, 1 + sums.size())), atMax);
  }

private:
  Exponentials *exponentials;
};
} // namespace

std::unique_ptr<Reduction>
softmax::createOnlineReduction(Scope &row, OnlineOp op,
                               Exponentials *exponentials, Value only) {
  const Emission &emission = row.getEmission();
  SmallVector<unsigned> sums;
  AxisSet axes;
  for (auto [number, sum] : llvm::enumerate(op.getSums())) {
    if (only && sum != only)
      continue;
    sums.push_back(number);
    axes = axes | emission.analysis.axesOf(sum);
  }
  if (op.getBlock() || emission.schedule.blocked)
    return std::make_unique<BlockedReduction>(row, op, sums, axes,
                                              exponentials);
  return std::make_unique<OnlineReduction>(row, op, sums, axes);
}
