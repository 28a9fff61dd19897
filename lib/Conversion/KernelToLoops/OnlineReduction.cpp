// The online and the blocked form of `softmax.online`.

#include "KernelToLoops/BlockScores.h"
#include "KernelToLoops/Exponentials.h"
#include "KernelToLoops/Masks.h"
#include "KernelToLoops/Reduction.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

/// A max that keeps a NaN takes three SIMD instructions, not one. The sums keep
/// it anyway, so it is enough to look again when they are NaN.
static bool isHasty(const Scope &row) {
  return row.getEmission().schedule.simd > 1;
}

static Value reduceScores(Scope &row, Value score, RowBlock &block,
                          const Monoid &monoid, BlockScores *scores = nullptr) {
  AxisSet axes =
      row.getEmission().analysis.axesOf(score) - AxisSet::of(block.range.axis);
  return block
      .reduce(monoid, row.getLanes(axes),
              [&](Tile &tile) {
                if (scores)
                  scores->keep(tile);
                return Values{tile.scope.evaluate(score)};
              })
      .front();
}

Value softmax::findBlockMax(Scope &row, Value score, RowBlock &block,
                            BlockScores *scores) {
  Type type = score.getType();
  return reduceScores(row, score, block,
                      isHasty(row) ? Monoid::hastyMax(type)
                                   : Monoid::of(ReduceKind::Max, type),
                      scores);
}

namespace {
/// Each element is a state of its own, merged into the rest lane by lane.
class OnlineReduction : public Reduction {
public:
  /// `results` are the op's max and some of its sums.
  OnlineReduction(Scope &row, OnlineOp op, const Values &results)
      : Reduction(row,
                  Monoid::online(op.getScore().getType(), results.size() - 1),
                  results),
        op(op), results(results) {
    for (Value sum : llvm::drop_begin(results))
      weights.push_back(
          op.getWeights()[cast<OpResult>(sum).getResultNumber() - 1]);
  }

  Values reduce(RowBlock &block) override {
    return block.reduce(monoid, lanes, [&](Tile &tile) {
      Value score = tile.scope.evaluate(op.getScore());
      Value isEmpty = b.equal(score, real(-INFINITY));
      Values state{score};
      // As in any other form, an infinite weight times exp(-inf) is NaN.
      for (Value weight : weights) {
        Value term = tile.scope.evaluate(weight);
        if (!hasUnitWeights())
          term = b.mul(term, keepInfinity(b, score, real(1)));
        state.push_back(unlessMasked(
            tile, weight, b.select(isEmpty, b.mul(term, real(0)), term)));
      }
      return state;
    });
  }

  void publish(const Values &total) override {
    row.define(op.getMax(), total.front());
    for (auto [result, sum] : llvm::drop_begin(llvm::zip(results, total)))
      row.define(result,
                 hasUnitWeights() ? sum : clearIfEmpty(b, total.front(), sum));
  }

protected:
  Value real(double value) { return b.real(value, op.getScore().getType()); }

  bool hasUnitWeights() const {
    return llvm::all_of(weights, [](Value weight) {
      return matchPattern(weight, m_OneFloat());
    });
  }

  /// A mask also hides its keys' values, which in a cache may be anything.
  Value unlessMasked(Tile &tile, Value weight, Value term) {
    const AxisAnalysis &analysis = row.getEmission().analysis;
    if (analysis.axesOf(op.getScore()).contains(analysis.axesOf(weight)))
      return term;
    Value masked = testMasked(tile.scope, op.getScore());
    return masked ? b.select(masked, real(0), term) : term;
  }

  OnlineOp op;
  Values results, weights;
};

/// Each block finds its max, then its sums with one exp for each element.
///
/// The running state is (max, base, totals..., pending...). The sums are
/// compensated and their base trails the max, so neither a long row nor a
/// slowly rising one adds error.
class BlockedReduction : public OnlineReduction {
public:
  BlockedReduction(Scope &row, OnlineOp op, const Values &results,
                   Exponentials *exponentials)
      : OnlineReduction(row, op, results), exponentials(exponentials) {}

  Values reduce(RowBlock &block) override {
    Value score = op.getScore();
    // All of a block's loads are then in flight before its first shuffle.
    if (Emission &emission = row.getEmission();
        exponentials && emission.product)
      for (unsigned input : emission.product->sharedInputs)
        block.evaluateEarly(emission.kernel.getElement(input));
    Value max = block.bases.lookup(score);
    std::optional<BlockScores> scores;
    if (!max) {
      if (exponentials && BlockScores::isWorthwhile(row.getEmission(), score))
        scores.emplace(row, score, block);
      max = findBlockMax(row, score, block, scores ? &*scores : nullptr);
    }

    Value base = makeBase(b, max);
    Values state = block.reduce(
        Monoid::sums(score.getType(), weights.size()), getLanes().drop_front(),
        [&](Tile &tile) {
          if (scores)
            scores->recall(tile);
          Value exponential =
              exponentials ? exponentials->computeAndKeep(score, tile, base)
                           : computeExponential(score, tile, base);
          if (!hasUnitWeights())
            exponential =
                keepInfinity(b, tile.scope.evaluate(score), exponential);
          Values terms;
          for (Value weight : weights)
            terms.push_back(unlessMasked(
                tile, weight, b.mul(exponential, tile.scope.evaluate(weight))));
          return terms;
        });

    if (isHasty(row))
      max = b.choose(
          b.anyLane(b.isNaN(state.front())),
          [&] {
            RowBlock again = block.reopen();
            return reduceScores(row, score, again,
                                Monoid::of(ReduceKind::Max, score.getType()));
          },
          [&] { return max; });
    block.bases[score] = max;
    if (exponentials)
      exponentials->keepBase(score, block, max);
    // A score of +inf has made a NaN of plain sums, which is cheaper to mend
    // here.
    if (hasUnitWeights())
      for (Value &sum : state)
        sum = b.select(b.less(max, real(INFINITY)), sum, max);
    state.insert(state.begin(), max);
    return state;
  }

  Values start() override {
    Values state = monoid.getIdentity(b, lanes);
    state.insert(state.begin(), Value(state.front()));
    llvm::append_range(state, getZeros());
    return state;
  }

  Value testHidden(const RowBlock &block) override {
    const Emission &emission = row.getEmission();
    bool isWorthTesting =
        exponentials && (emission.product || emission.schedule.simd > 1);
    return isWorthTesting ? softmax::testHidden(row, op.getScore(), block.range)
                          : nullptr;
  }

  void skip(RowBlock &block) override {
    exponentials->keepEmpty(op.getScore(), block);
  }

  Values extend(Values running, RowBlock &block) override {
    Values addend = reduce(block);
    Value max = Monoid::of(ReduceKind::Max, op.getScore().getType())
                    .combine(b, {running.front()}, {addend.front()})
                    .front();
    Values zeros = getZeros();
    addend.insert(addend.begin() + 1, zeros.begin(), zeros.end());
    Values next(MergeOp::create(b, ArrayRef(running).drop_front(), addend,
                                /*lazy=*/true)
                    .getResults());
    for (size_t total = 1; total <= weights.size(); ++total)
      carryInto(b, next[total], next[total + weights.size()]);
    next.insert(next.begin(), max);
    return next;
  }

  /// Merging with an empty state at the true max brings the base up to it.
  Values settle(Values running) override {
    Values atMax = monoid.getIdentity(b, lanes);
    atMax.front() = running.front();
    return monoid.combine(
        b, Values(ArrayRef(running).slice(1, 1 + weights.size())), atMax);
  }

private:
  Values getZeros() {
    return Values(llvm::drop_begin(monoid.getIdentity(b, lanes)));
  }

  Exponentials *exponentials;
};
} // namespace

std::unique_ptr<Reduction>
softmax::createOnlineReduction(Scope &row, OnlineOp op,
                               Exponentials *exponentials, Value only) {
  Values results = only ? Values{op.getMax(), only} : Values(op.getResults());
  if (op.getBlock() || row.getEmission().schedule.blocked)
    return std::make_unique<BlockedReduction>(row, op, results, exponentials);
  return std::make_unique<OnlineReduction>(row, op, results);
}
