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

#include "Launch/Chunks.h"
#include "Support/Keys.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;
using Relation = arith::CmpFPredicate;

static constexpr int64_t kBitsOfRound = 2, kParts = 1 << kBitsOfRound;
/// Cuts at equal distances suit most rows. After so many rounds they have equal
/// numbers of floats between them, which is sure to end.
static constexpr int64_t kEvenRounds = 8;
/// A guess reads one chunk in so many, for so many rounds.
static constexpr int64_t kSampleStep = 16, kSampleRounds = 4;
/// Their last bracket is widened by so many times itself on each side.
static constexpr double kMargin = 3;

/// Whether to pass over what is out of the bracket, as suits a CPU.
static bool skips(const Rounds &rounds) {
  return rounds.isUniform && getTiling(rounds.whole.axis).simd > 1;
}

namespace {
/// The instances of one round that may count.
struct Live {
  Live(CodeBuilder &b, const Rounds &rounds, const Weighted &terms, Value isIn);
  /// Of those for which `condition` holds too.
  Value reduce(ReduceKind kind, Value value, Value condition) const;
  /// The weight before each cut, and then all of it.
  Values weigh(const Values &isBefore, Value isIn = nullptr) const;

  CodeBuilder &b;
  Value axis, weight, isLive;
  bool isSparse;
};

/// The part of a bracket that a round chose.
struct Choice {
  Choice(CodeBuilder &b, ArrayRef<Value> sums, Value need, Value isShare,
         Relation isEnough);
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
      isSparse(skips(rounds)) {
  if (auto masked = weight.getDefiningOp<arith::SelectOp>();
      masked && matchPattern(masked.getFalseValue(), m_AnyZeroFloat())) {
    isLive = b.both(isLive, masked.getCondition());
    weight = masked.getTrueValue();
  }
}

Value Live::reduce(ReduceKind kind, Value value, Value condition) const {
  Monoid monoid = Monoid::of(kind, value.getType());
  Values term = monoid.mask(b, condition, {value});
  auto op = ReduceOp::create(b, kind, monoid.mask(b, isLive, term)[0], axis);
  if (isSparse)
    op->setAttr(ReduceOp::kSparse, b.getUnitAttr());
  if (kind == ReduceKind::Max)
    op->setAttr(ReduceOp::kQuick, b.getUnitAttr());
  return op;
}

Values Live::weigh(const Values &isBefore, Value isIn) const {
  Values sums;
  for (Value condition : isBefore)
    sums.push_back(reduce(ReduceKind::Add, weight, b.both(isIn, condition)));
  sums.push_back(reduce(ReduceKind::Add, weight, isIn));
  return sums;
}

Choice::Choice(CodeBuilder &b, ArrayRef<Value> sums, Value need, Value isShare,
               Relation isEnough)
    : total(sums.back()), wanted(b.select(isShare, b.mul(need, total), need)) {
  Values before{b.real(0, need.getType())};
  for (Value sum : sums.drop_back()) {
    suffices.push_back(b.both(b.less(before.front(), sum),
                              b.either(b.compare(isEnough, sum, wanted),
                                       b.compare(Relation::OGE, sum, total))));
    before.push_back(sum);
  }
  rest = b.sub(wanted, of(b, before));
}

Value Choice::of(CodeBuilder &b, ArrayRef<Value> values) const {
  Value chosen = values.back();
  for (size_t part = suffices.size(); part-- > 0;)
    chosen = b.select(suffices[part], values[part], chosen);
  return chosen;
}

static Value reread(CodeBuilder &b, const Rounds &rounds) {
  RangeOp row = getRange(rounds.whole.axis);
  return buildPart(b, row, b.index(0), row.getEnd());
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
                         bool isShare, Relation isEnough) {
  Value first = state[1], end = state[2], j = terms.axis;
  Value step = b.ceilDiv(b.sub(end, first), kParts);
  Values cuts{first}, isBefore;
  for (int64_t part = 1; part < kParts; ++part) {
    cuts.push_back(b.min(b.add(first, b.mul(step, part)), end));
    isBefore.push_back(b.less(j, cuts.back()));
  }
  cuts.push_back(end);
  Value isIn = j == rounds.whole.axis
                   ? nullptr
                   : b.both(b.negate(b.less(j, first)), b.less(j, end));
  Choice choice(b, Live(b, rounds, terms, nullptr).weigh(isBefore, isIn),
                state[3], b.constant(b.getBoolAttr(isShare)), isEnough);
  first = choice.of(b, ArrayRef(cuts).drop_back());
  end = choice.of(b, ArrayRef(cuts).drop_front());
  return {b.less(b.add(first, 1), end), first, end, choice.rest, choice.total};
}

static Value narrowIndices(CodeBuilder &b, const Rounds &rounds,
                           const Values &first, Relation isEnough) {
  RangeOp row = getRange(rounds.whole.axis);
  Value length = row.getEnd();
  int64_t bits = llvm::bit_width<uint64_t>(
      getConstantIntValue(length).value_or(int64_t(1) << 47));
  auto cut = [&](Value, const Values &state) {
    Value axis = rounds.isUniform ? buildPart(b, row, state[1], state[2])
                                  : reread(b, rounds);
    return cutIndices(b, rounds, rounds.read(axis), state, /*isShare=*/false,
                      isEnough);
  };
  Values last = repeat(b, rounds, bits / kBitsOfRound + 1, first, cut);
  // Only weights that are not allowed can choose a part past the end.
  return b.min(last[1], b.add(length, -1));
}

/// The first round of a search, with a part for each chunk.
static Values weighChunks(CodeBuilder &b, const Rounds &rounds, Value amount,
                          bool isShare) {
  Type type = amount.getType();
  Chunks chunks(b, getRange(rounds.whole.axis), type);
  chunks.reset(1);
  Value total =
      chunks.reduce(b.real(0, type), /*maxima=*/0, /*sums=*/1, [&](Value axis) {
        return Live(b, rounds, rounds.read(axis), nullptr).weigh({});
      })[0];
  Values part = chunks.locate(isShare ? b.mul(amount, total) : amount);
  return {b.constant(b.getBoolAttr(true)), part[0], part[1], part[2], total};
}

Values Rounds::search(CodeBuilder &b, Value amount, bool isShare) const {
  Value length = getRange(whole.axis).getEnd();
  Values state =
      skips(*this)
          ? weighChunks(b, *this, amount, isShare)
          : cutIndices(b, *this, whole, {nullptr, b.index(0), length, amount},
                       isShare, Relation::OGT);
  Value total = state.back();
  Value hasWeight = b.less(b.real(0, total.getType()), total);
  state.front() = b.both(state.front(), hasWeight);
  Value index = narrowIndices(b, *this, state, Relation::OGT);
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
static Values cutKeys(CodeBuilder &b, const Rounds &rounds,
                      const std::optional<Chunks> &chunks, Value round,
                      const Values &cuts, const Values &state, bool isShare) {
  Value least = state[1], limit = state[2];
  Type type = least.getType();
  Value zero = b.real(0, type);
  auto reduce = [&](Value axis) {
    Weighted terms = rounds.read(axis);
    auto reaches = [&](Value cut) {
      return b.compare(Relation::OGE, terms.key, cut);
    };
    Live live(b, rounds, terms,
              b.both(reaches(least), b.negate(reaches(limit))));
    Value counts = b.less(zero, live.weight);
    Values found{live.reduce(ReduceKind::Max, terms.key, counts),
                 live.reduce(ReduceKind::Max,
                             arith::NegFOp::create(b, terms.key), counts)};
    found.append(live.weigh(llvm::map_to_vector<4>(cuts, reaches)));
    return found;
  };
  Values found = chunks ? chunks->reduce(least, /*maxima=*/2, kParts, reduce)
                        : reduce(reread(b, rounds));
  Value most = found[0], isFirst = b.equal(round, b.index(0));
  least = arith::NegFOp::create(b, found[1]);
  Choice choice(b, ArrayRef(found).drop_front(2), state[4],
                b.both(isFirst, b.constant(b.getBoolAttr(isShare))),
                Relation::OGE);

  Values lower = cuts, upper{limit};
  lower.push_back(least);
  upper.append(cuts);
  Value from = choice.of(b, lower), to = choice.of(b, upper);
  Value isMissed =
      b.either(b.compare(Relation::ULE, choice.total, zero),
               b.both(isFirst, b.less(choice.total, choice.wanted)));
  Value goesOn = b.less(least, most);
  least = b.select(b.both(goesOn, b.less(least, from)), from, least);
  return {b.both(goesOn, b.negate(isMissed)),
          b.select(isMissed, b.real(-INFINITY, type), least),
          b.select(b.less(limit, to), limit, to),
          b.select(b.less(to, most), to, most), choice.rest};
}

static Value findMax(CodeBuilder &b, Value value, Value axis) {
  auto max = ReduceOp::create(b, ReduceKind::Max, value, axis);
  max->setAttr(ReduceOp::kQuick, b.getUnitAttr());
  return max;
}

/// Gives the row's largest key, and leaves each chunk's as its top.
static Value findTops(CodeBuilder &b, const Rounds &rounds,
                      const Chunks &chunks) {
  return chunks.reduce(b.real(-INFINITY, rounds.whole.key.getType()),
                       /*maxima=*/1, /*sums=*/0, [&](Value axis) {
                         return Values{findMax(b, rounds.read(axis).key, axis)};
                       })[0];
}

/// Where many keys lie near the answer, all the first rounds would weigh every
/// tile. So the first cuts go where a few chunks have their answer, unless the
/// row has far larger keys than those chunks do.
static Values guessCuts(CodeBuilder &b, const Rounds &rounds,
                        const Chunks &chunks, Values state) {
  Values cuts = placeCuts(b, b.index(0), state[1], state[3]);
  return b.update(state[0], cuts, [&] {
    chunks.reset(kSampleStep);
    Value most = findTops(b, rounds, chunks);
    state[0] = b.less(b.sub(state[3], most), b.sub(most, cuts.front()));
    state = repeat(b, rounds, kSampleRounds, state,
                   [&](Value round, const Values &before) {
                     return cutKeys(b, rounds, chunks, round,
                                    placeCuts(b, round, before[1], before[3]),
                                    before, /*isShare=*/true);
                   });
    Value margin =
        b.mul(b.sub(state[3], state[1]), b.real(kMargin, most.getType()));
    Values guess = placeCuts(b, b.index(0), b.sub(state[1], margin),
                             b.add(state[3], margin));
    for (auto [guessed, even] : llvm::zip(guess, cuts))
      guessed = b.select(state[0], guessed, even);
    return guess;
  });
}

Values Rounds::findThreshold(CodeBuilder &b, Value amount, bool isShare,
                             bool needsIndex) const {
  RangeOp row = getRange(whole.axis);
  Type type = amount.getType();
  Value none = b.real(-INFINITY, type);
  Value most = findMax(b, whole.key, whole.axis);
  Value negated = b.select(b.less(none, whole.key),
                           arith::NegFOp::create(b, whole.key), none);
  Value least = arith::NegFOp::create(b, findMax(b, negated, whole.axis));
  Value isAsked = b.less(amount, b.real(isShare ? 1 : INFINITY, type));
  Values state{isAsked, b.select(isAsked, least, none), b.real(NAN, type), most,
               amount};
  std::optional<Chunks> chunks;
  Values guess;
  if (skips(*this)) {
    chunks.emplace(b, row, type);
    if (isShare)
      guess = guessCuts(b, *this, *chunks, state);
    chunks->reset(1);
  }
  // The k-th largest key is at least the k-th largest of the chunks' maxima.
  if (chunks && !isShare && matchPattern(whole.weight, m_OneFloat()))
    state[1] = b.update(isAsked, {none}, [&] {
      findTops(b, *this, *chunks);
      return Values{chunks->raise(least, most, amount)};
    })[0];

  state = repeat(
      b, *this, kEvenRounds + type.getIntOrFloatBitWidth() / kBitsOfRound + 1,
      state, [&](Value round, const Values &before) {
        Values cuts = placeCuts(b, round, before[1], before[3]);
        for (auto [cut, guessed] : llvm::zip(cuts, guess))
          cut = b.select(b.equal(round, b.index(0)), guessed, cut);
        return cutKeys(b, *this, chunks, round, cuts, before, isShare);
      });
  least = state[1];
  if (!needsIndex)
    return {least};

  auto readTies = [&](Value axis) {
    Weighted terms = read(axis);
    terms.weight =
        b.select(b.equal(terms.key, least), terms.weight, b.real(0, type));
    return terms;
  };
  auto [first, end] = chunks
                          ? chunks->span(least)
                          : std::pair<Value, Value>(b.index(0), row.getEnd());
  Value isFound = b.less(none, least);
  Value index =
      narrowIndices(b, {whole, readTies, isUniform},
                    {isFound, first, end, state[4], state[4]}, Relation::OGE);
  return {least, b.select(isFound, index, b.index(INT64_MAX))};
}
