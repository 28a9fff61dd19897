// A threshold or a search knows a bracket that holds its answer, and how much
// weight it still needs. Each round cuts the bracket in four:
//
//   for each round, until the bracket has one key or one index:
//     j = range over the row
//     sums[c] = sum (w if j is in the bracket, and before cut c) over j
//     bracket = the first part whose sum is enough
//     need = need - the sum before that part
//
// The sums of a round add in one order. So an empty part adds exactly nothing,
// and is never chosen, whatever rounding did to `need`.

#include "Launch/Rounds.h"

#include "Support/Keys.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;
using Predicate = arith::CmpFPredicate;

static constexpr int64_t kBitsOfRound = 2, kParts = 1 << kBitsOfRound;
/// Cuts at equal distances suit most rows. After so many rounds they have equal
/// numbers of floats between them, which is sure to end.
static constexpr int64_t kEvenRounds = 8;

namespace {
/// The instances of one round that are in its bracket.
struct Live {
  Live(CodeBuilder &b, const Rounds &rounds, const Weighted &terms, Value isIn);
  Value reduce(ReduceKind kind, Value value, Value condition) const;

  CodeBuilder &b;
  Value axis, weight, isLive;
  bool isSparse;
};

/// The part of a bracket that a round chose.
struct Choice {
  Choice(CodeBuilder &b, const Live &live, const Values &isBefore, Value need,
         Value isShare, Predicate isEnough);
  /// One of a value for each part.
  Value of(CodeBuilder &b, ArrayRef<Value> values) const;

  /// For each part but the last, whether it and those before it are enough.
  Values suffices;
  /// Of the whole bracket, and then what the chosen part must supply.
  Value total, wanted, rest;
};
} // namespace

/// A mask on the weight is tested before the weight is computed.
Live::Live(CodeBuilder &b, const Rounds &rounds, const Weighted &terms,
           Value isIn)
    : b(b), axis(terms.axis), weight(terms.weight), isLive(isIn),
      isSparse(rounds.isUniform && getTiling(axis).simd > 1) {
  if (auto masked = weight.getDefiningOp<arith::SelectOp>();
      masked && matchPattern(masked.getFalseValue(), m_AnyZeroFloat())) {
    isLive = b.both(isLive, masked.getCondition());
    weight = masked.getTrueValue();
  }
}

Value Live::reduce(ReduceKind kind, Value value, Value condition) const {
  Monoid monoid = Monoid::of(kind, value.getType());
  auto op = ReduceOp::create(
      b, kind, monoid.mask(b, isLive, monoid.mask(b, condition, {value}))[0],
      axis);
  if (isSparse)
    op->setAttr(ReduceOp::kSparse, b.getUnitAttr());
  if (kind == ReduceKind::Max)
    op->setAttr(ReduceOp::kQuick, b.getUnitAttr());
  return op;
}

Choice::Choice(CodeBuilder &b, const Live &live, const Values &isBefore,
               Value need, Value isShare, Predicate isEnough) {
  Values sums{b.real(0, need.getType())};
  for (Value condition : isBefore)
    sums.push_back(live.reduce(ReduceKind::Add, live.weight, condition));
  total = live.reduce(ReduceKind::Add, live.weight, nullptr);
  wanted = b.select(isShare, b.mul(need, total), need);
  for (Value sum : llvm::drop_begin(sums))
    suffices.push_back(b.both(b.less(sums.front(), sum),
                              b.either(b.compare(isEnough, sum, wanted),
                                       b.compare(Predicate::OGE, sum, total))));
  rest = b.sub(wanted, of(b, sums));
}

Value Choice::of(CodeBuilder &b, ArrayRef<Value> values) const {
  Value chosen = values.back();
  for (size_t part = suffices.size(); part-- > 0;)
    chosen = b.select(suffices[part], values[part], chosen);
  return chosen;
}

/// The row's range again, or just its tiles from `first` up to `last`.
static Value reread(CodeBuilder &b, const Rounds &rounds, Value first = nullptr,
                    Value last = nullptr) {
  RangeOp row = getRange(rounds.whole.axis);
  const Tiling &tiling = getTiling(row);
  Value begin = row.getBegin(), end = row.getEnd();
  if (first && rounds.isUniform) {
    int64_t grain = tiling.lanes * tiling.workers;
    begin = b.mul(b.div(first, grain), grain);
    end = b.min(b.mul(b.ceilDiv(last, grain), grain), end);
  }
  auto range = RangeOp::create(b, begin, end, tiling);
  if (row.getHead())
    range.getHeadMutable().assign(row.getHead());
  return range;
}

/// Runs `round` for as long as the state's first member says to go on.
static Values repeat(CodeBuilder &b, const Rounds &rounds, int64_t most,
                     const Values &first,
                     function_ref<Values(Value, const Values &)> round) {
  return b.loop(b.index(0), b.index(most), b.index(1), first,
                [&](Value number, const Values &state) {
                  if (rounds.isUniform)
                    return b.update(state.front(), state,
                                    [&] { return round(number, state); });
                  Values next = round(number, state);
                  for (auto [after, before] : llvm::zip(next, state))
                    after = b.select(state.front(), after, before);
                  return next;
                });
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

/// The state is whether to go on, the bracket's first index and its end, what
/// it needs, and the weight that it had.
static Values cutIndices(CodeBuilder &b, const Rounds &rounds,
                         const Weighted &terms, const Values &state,
                         bool isShare, Predicate isEnough) {
  Value first = state[1], end = state[2], j = terms.axis;
  Value step = b.ceilDiv(b.sub(end, first), kParts);
  Values cuts{first}, isBefore;
  for (int64_t part = 1; part < kParts; ++part) {
    cuts.push_back(b.min(b.add(first, b.mul(step, part)), end));
    isBefore.push_back(b.less(j, cuts.back()));
  }
  cuts.push_back(end);
  Live live(b, rounds, terms,
            b.both(b.negate(b.less(j, first)), b.less(j, end)));
  Choice choice(b, live, isBefore, state[3], b.constant(b.getBoolAttr(isShare)),
                isEnough);
  first = choice.of(b, ArrayRef(cuts).drop_back());
  end = choice.of(b, ArrayRef(cuts).drop_front());
  return {b.less(b.add(first, 1), end), first, end, choice.rest, choice.total};
}

static Value narrowIndices(CodeBuilder &b, const Rounds &rounds,
                           const Values &first, Predicate isEnough) {
  Value length = getRange(rounds.whole.axis).getEnd();
  int64_t bits = llvm::bit_width<uint64_t>(
      getConstantIntValue(length).value_or(int64_t(1) << 47));
  Values last = repeat(b, rounds, bits / kBitsOfRound + 1, first,
                       [&](Value, const Values &state) {
                         return cutIndices(
                             b, rounds,
                             rounds.read(reread(b, rounds, state[1], state[2])),
                             state, /*isShare=*/false, isEnough);
                       });
  // Only weights that are not allowed can choose a part past the end.
  return b.min(last[1], b.add(length, -1));
}

Values Rounds::search(CodeBuilder &b, Value amount, bool isShare) const {
  Value length = getRange(whole.axis).getEnd();
  Values state =
      cutIndices(b, *this, whole, {nullptr, b.index(0), length, amount},
                 isShare, Predicate::OGT);
  Value total = state.back();
  Value hasWeight = b.less(b.real(0, total.getType()), total);
  state.front() = b.both(state.front(), hasWeight);
  Value index = narrowIndices(b, *this, state, Predicate::OGT);
  return {b.select(hasWeight, index, b.index(-1)), total};
}

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

/// From the highest down.
static Values placeCuts(CodeBuilder &b, Value round, Value least, Value most) {
  Type type = least.getType();
  Value low = makeKey(b, least), high = makeKey(b, most);
  Value step = b.ceilDiv(b.sub(high, low), kParts);
  Values cuts;
  for (int64_t part = kParts; --part > 0;) {
    double share = double(part) / kParts;
    Value even = b.add(b.mul(least, b.real(1 - share, type)),
                       b.mul(most, b.real(share, type)));
    Value counted =
        readKey(b, b.min(b.add(low, b.mul(step, part)), high), type);
    cuts.push_back(
        b.select(b.less(round, b.index(kEvenRounds)), even, counted));
  }
  return cuts;
}

/// The state is whether to go on, the bracket's least key, what its keys stay
/// below (NaN for no limit), the most that they may be, and what it needs. The
/// last round leaves the answer as the least.
static Values cutKeys(CodeBuilder &b, const Rounds &rounds, Value round,
                      const Values &state, bool isShare) {
  Value least = state[1], limit = state[2], most = state[3];
  Type type = least.getType();
  Values cuts = placeCuts(b, round, least, most);
  Weighted terms = rounds.read(reread(b, rounds));
  auto reaches = [&](Value cut) {
    return b.compare(Predicate::OGE, terms.key, cut);
  };
  Live live(b, rounds, terms, b.both(reaches(least), b.negate(reaches(limit))));
  Value zero = b.real(0, type), counts = b.less(zero, live.weight);
  most = live.reduce(ReduceKind::Max, terms.key, counts);
  Value negated =
      live.reduce(ReduceKind::Max, arith::NegFOp::create(b, terms.key), counts);
  Value isFirst = b.equal(round, b.index(0));
  Choice choice(b, live, llvm::map_to_vector<4>(cuts, reaches), state[4],
                b.both(isFirst, b.constant(b.getBoolAttr(isShare))),
                Predicate::OGE);
  least = arith::NegFOp::create(b, negated);

  Values lower = cuts, upper{limit};
  lower.push_back(least);
  upper.append(cuts);
  Value from = choice.of(b, lower), to = choice.of(b, upper);
  Value isMissed =
      b.either(b.compare(Predicate::ULE, choice.total, zero),
               b.both(isFirst, b.less(choice.total, choice.wanted)));
  Value goesOn =
      b.both(b.less(least, most), b.less(choice.wanted, choice.total));
  least = b.select(b.both(goesOn, b.less(least, from)), from, least);
  return {b.both(goesOn, b.negate(isMissed)),
          b.select(isMissed, b.real(-INFINITY, type), least),
          b.select(b.less(limit, to), limit, to),
          b.select(b.less(to, most), to, most),
          b.select(goesOn, choice.rest, choice.wanted)};
}

Values Rounds::findThreshold(CodeBuilder &b, Value amount, bool isShare,
                             bool needsIndex) const {
  Type type = amount.getType();
  Value none = b.real(-INFINITY, type);
  auto findMax = [&](Value value) {
    auto max = ReduceOp::create(b, ReduceKind::Max, value, whole.axis);
    max->setAttr(ReduceOp::kQuick, b.getUnitAttr());
    return max.getResult();
  };
  Value most = findMax(whole.key);
  Value negated = findMax(b.select(b.less(none, whole.key),
                                   arith::NegFOp::create(b, whole.key), none));
  Value isAsked = b.less(amount, b.real(isShare ? 1 : INFINITY, type));
  Values state = repeat(
      b, *this, kEvenRounds + type.getIntOrFloatBitWidth() / kBitsOfRound + 1,
      {isAsked, b.select(isAsked, arith::NegFOp::create(b, negated), none),
       b.real(NAN, type), most, amount},
      [&](Value round, const Values &state) {
        return cutKeys(b, *this, round, state, isShare);
      });
  Value least = state[1], isFound = b.less(none, least);
  if (!needsIndex)
    return {least};

  auto readTies = [&](Value axis) {
    Weighted terms = read(axis);
    terms.weight =
        b.select(b.equal(terms.key, least), terms.weight, b.real(0, type));
    return terms;
  };
  Value index = narrowIndices(
      b, {whole, readTies, isUniform},
      {isFound, b.index(0), getRange(whole.axis).getEnd(), state[4], state[4]},
      Predicate::OGE);
  return {least, b.select(isFound, index, b.index(INT64_MAX))};
}
