#include "Decompose/Blocked.h"

#include "Decompose/Halves.h"
#include "Decompose/Hidden.h"
#include "Support/Slices.h"
#include "softmax/Dialect/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Null unless a mask hides some weights of `op`.
static Value buildWeightIsSeen(CodeBuilder &b, OnlineOp op) {
  return op->hasAttr(OnlineOp::kHides) ? buildIsSeen(b, op.getScore(), true)
                                       : nullptr;
}

void softmax::hideWeights(OnlineOp op) {
  CodeBuilder b(op);
  Value seen = buildWeightIsSeen(b, op);
  for (OpOperand &weight : op.getWeightsMutable())
    if (!matchPattern(weight.get(), m_Constant()))
      weight.set(
          b.select(seen, weight.get(), b.real(0, op.getMax().getType())));
  op->removeAttr(OnlineOp::kHides);
}

/// score - max, or the score under a max of -inf.
static Value buildShifted(CodeBuilder &b, Value score, Value max) {
  Type type = max.getType();
  Value isEmpty = b.equal(max, b.real(-INFINITY, type));
  return b.sub(score, b.select(isEmpty, b.real(0, type), max));
}

static Value buildExp(CodeBuilder &b, Value score, Value max,
                      IntegerAttr bits) {
  return DecayOp::create(b, buildShifted(b, score, max), bits);
}

static ReduceOp buildQuickMax(CodeBuilder &b, Value value, Value axis) {
  auto max = ReduceOp::create(b, ReduceKind::Max, value, axis);
  if (getRange(axis).getQuickMax())
    max->setAttr(ReduceOp::kQuick, b.getUnitAttr());
  return max;
}

/// The sum keeps a NaN that a quick max drops.
static Value confirmMax(CodeBuilder &b, ReduceOp max, Value sum) {
  if (!max->hasAttr(ReduceOp::kQuick))
    return max;
  return b.choose(
      AnyOp::create(b, b.isNaN(sum)),
      [&]() -> Value {
        return ReduceOp::create(b, ReduceKind::Max, max.getValue(),
                                max.getAxis());
      },
      [&]() -> Value { return max; });
}

/// A score of +inf has made a NaN of a plain sum, which is cheaper to mend
/// afterwards.
static Value mendSum(CodeBuilder &b, Value sum, Value max) {
  return b.select(b.less(max, b.real(INFINITY, max.getType())), sum, max);
}

void softmax::expandSplitExp(SplitExpOp op) {
  CodeBuilder b(op);
  op->replaceAllUsesWith(ValueRange{
      buildExp(b, op.getScore(), op.getMax(), op.getBitsAttr()), op.getMax()});
  op.erase();
}

void softmax::foldExpOfZero(math::ExpOp op) {
  auto zero = op.getOperand().getDefiningOp<arith::SubFOp>();
  if (!zero)
    return;
  Value max = zero.getRhs(), isInfinite;
  // `--softmax-factor` takes 0 for a base of +inf.
  if (auto base = zero.getLhs().getDefiningOp<arith::SelectOp>();
      base && base.getResult() != max) {
    auto test = base.getCondition().getDefiningOp<arith::CmpFOp>();
    if (!test || test.getPredicate() != arith::CmpFPredicate::OEQ ||
        test.getLhs() != max || !matchPattern(test.getRhs(), m_PosInfFloat()) ||
        base.getFalseValue() != max ||
        !matchPattern(base.getTrueValue(), m_AnyZeroFloat()))
      return;
    isInfinite = test;
  } else if (zero.getLhs() != max) {
    return;
  }
  CodeBuilder b(op);
  Value one = b.add(b.sub(max, max), b.real(1, op.getType()));
  op.replaceAllUsesWith(
      isInfinite ? b.select(isInfinite, b.real(0, op.getType()), one) : one);
}

static Value buildSum(CodeBuilder &b, Value exp, Value weight, Value axis,
                      Value seen) {
  if (matchPattern(weight, m_OneFloat()))
    return ReduceOp::create(b, ReduceKind::Add, exp, axis);
  // A lone worker would branch on the mask for each term of a vector.
  const Tiling &tiling = getTiling(axis);
  if (!seen || !(tiling.products ||
                 (tiling.order == Order::Contiguous && tiling.lanes == 1)))
    return ContractOp::create(b, exp, weight, axis, seen);
  return buildTiledSum(b, exp, weight, axis, [&] { return seen; });
}

/// Rounding is allowed only where the program does it, and pays only if that
/// makes a product of bf16.
static Value roundForPairs(CodeBuilder &b, OnlineOp op, Value exp,
                           Value weight) {
  auto rounding = op->getAttrOfType<TypeAttr>(OnlineOp::kRounds);
  if (!rounding || !rounding.getValue().isBF16() || !getWidenedBF16(weight) ||
      !getRange(op.getAxis()).getPairs())
    return exp;
  return b.fold<arith::ExtFOp>(
      exp.getType(), b.fold<arith::TruncFOp>(rounding.getValue(), exp));
}

/// Those with fewer axes come first, so that they share the exponentials' loop.
static Values buildSums(CodeBuilder &b, OnlineOp op, Value exp,
                        const Variance &variance) {
  Value seen = buildWeightIsSeen(b, op);
  auto order = llvm::to_vector(llvm::seq(op.getSums().size()));
  auto getPlace = [&](size_t sum) {
    return std::pair(variance.axesOf(op.getSums()[sum]).size(), sum);
  };
  llvm::sort(order, [&](size_t lhs, size_t rhs) {
    return getPlace(lhs) < getPlace(rhs);
  });
  Values sums(order.size());
  for (size_t sum : order) {
    Value weight = op.getWeights()[sum];
    sums[sum] = buildSum(b, roundForPairs(b, op, exp, weight), weight,
                         op.getAxis(), seen);
  }
  return sums;
}

static SplitExpOp findSplitExp(OnlineOp op) {
  for (Operation *user : op.getMax().getUsers())
    if (auto split = dyn_cast<SplitExpOp>(user);
        split && split.getScore() == op.getScore() &&
        split->getBlock() == op->getBlock())
      return split;
  return nullptr;
}

Expansion softmax::expandBlocked(CodeBuilder &b, OnlineOp op,
                                 const Variance &variance) {
  Expansion expansion;
  auto listKept = [&](Value value, double ifHidden) {
    for (Operation *user : value.getUsers())
      if (auto store = dyn_cast<StoreOp>(user);
          store && store->getBlock() == op->getBlock() &&
          (value != op.getScore() || store.getPadded()))
        expansion.kept.emplace_back(store, ifHidden);
  };
  Value score = op.getScore(), axis = op.getAxis();
  SplitExpOp split = findSplitExp(op);
  listKept(split ? split.getExp() : score, split ? 0 : -INFINITY);

  b.setInsertionPoint(op);
  b.setLoc(op.getLoc());
  ReduceOp first = buildQuickMax(b, score, axis);
  Value exp = buildExp(b, score, first,
                       op->getAttrOfType<IntegerAttr>(OnlineOp::kBits));
  Value counted = op.hasUnitWeights() ? exp : keepInfinity(b, score, exp);
  // The exponentials are stored in the loop that sums them.
  if (split && !expansion.kept.empty())
    b.setInsertionPointAfter(expansion.kept.front().first);
  Values sums = buildSums(b, op, counted, variance);

  Value max = confirmMax(b, first, sums.front());
  if (op.hasUnitWeights())
    for (Value &sum : sums)
      sum = mendSum(b, sum, max);
  expansion.results.push_back(max);
  expansion.results.append(sums);

  if (b.getInsertionPoint() == op->getIterator())
    b.setInsertionPointAfter(op);
  if (split) {
    size_t before = expansion.kept.size();
    listKept(split.getBase(), -INFINITY);
    if (expansion.kept.size() > before)
      b.setInsertionPointAfter(expansion.kept.back().first);
    if (b.getInsertionPoint() == split->getIterator())
      b.setInsertionPointAfter(split);
    split->replaceAllUsesWith(ValueRange{exp, max});
    split.erase();
  }
  op->replaceAllUsesWith(expansion.results);
  op.erase();
  return expansion;
}

Values softmax::expandUnderRunningMax(CodeBuilder &b, OnlineOp op,
                                      const Values &state,
                                      const Variance &variance) {
  Value axis = op.getAxis(), seen = buildWeightIsSeen(b, op);
  // One select then serves the max and all sums.
  Value score = b.select(b.less(axis, getRange(axis).getEnd()), op.getScore(),
                         b.real(-INFINITY, op.getMax().getType()));
  auto max = ReduceOp::create(b, ReduceKind::Max, score, axis);
  max->setAttr(kPadded, b.getUnitAttr());
  Values next = Monoid::of(ReduceKind::Max, score.getType())
                    .combine(b, {state.front()}, {max});
  Value factor = buildExp(b, state.front(), next.front(), nullptr);
  // Beside the rounding of a probability, an error of 2^-13 does not count.
  bool isQuick =
      getRange(axis).getQuickMax() &&
      llvm::any_of(op.getWeights(), [&](Value weight) {
        return isRightFactor(weight, variance) && mayRound(op, weight);
      });
  Value exp = b.mul(buildExp(b, score, next.front(),
                             isQuick ? b.getI64IntegerAttr(13) : nullptr),
                    b.real(getBoost(op), score.getType()));
  for (auto [weight, before] :
       llvm::zip(op.getWeights(), llvm::drop_begin(state))) {
    Value left = isRightFactor(weight, variance)
                     ? roundIfAllowed(b, op, exp, weight)
                     : exp;
    Value sum = buildSum(b, left, weight, axis, seen);
    bool isPlain = matchPattern(weight, m_OneFloat());
    if (isPlain)
      sum.getDefiningOp()->setAttr(kOfThread, b.getUnitAttr());
    if (isPlain || isRightFactor(weight, variance))
      sum.getDefiningOp()->setAttr(kPadded, b.getUnitAttr());
    if (auto product = sum.getDefiningOp<ContractOp>();
        product && isRightFactor(weight, variance) &&
        chainIfAllowed(product, op)) {
      Value start = CodeBuilder(product).mul(before, factor);
      next.push_back(b.add(start, sum));
    } else {
      next.push_back(b.fma(before, factor, sum));
    }
  }
  op.erase();
  return next;
}

void softmax::expandMoments(MomentsOp op) {
  CodeBuilder b(op);
  Value axis = op.getAxis(), rate = op.getRate();
  ReduceOp first = buildQuickMax(b, op.getScore(), axis);
  // All maxima come before the exponentials, so that those need one loop.
  DenseMap<Value, Value> maxima;
  for (Value value : op.getBelow())
    maxima[value] = zeroUnlessFinite(b, buildQuickMax(b, value, axis));
  Value exponent = buildShifted(b, op.getScore(), first);
  if (rate)
    exponent = b.mul(exponent, rate);
  APFloat known(0.0);
  bool decays = !rate || (matchPattern(rate, m_ConstantFloat(&known)) &&
                          !known.isNegative());
  Value exp = decays ? DecayOp::create(b, exponent, IntegerAttr()).getResult()
                     : math::ExpOp::create(b, exponent);
  Value counts = op.getHides() ? b.compare(arith::CmpFPredicate::UNE, exp,
                                           b.real(0, exp.getType()))
                               : Value();
  auto sumOf = [&](Value value) -> Value {
    return ContractOp::create(b, exp, value, axis, counts);
  };

  Value mass = ReduceOp::create(b, ReduceKind::Add, exp, axis);
  Values others;
  for (const Moment &moment : op.getMoments()) {
    Value term = moment.value;
    if (moment.hasCentre()) {
      others.push_back(
          moment.hasSquare()
              ? zeroUnlessFinite(b, b.binary<arith::DivFOp>(sumOf(term), mass))
              : maxima[term]);
      term = b.sub(term, others.back());
    }
    others.push_back(sumOf(term));
    if (moment.hasSquare())
      others.push_back(sumOf(b.mul(term, term)));
  }
  if (rate)
    others.push_back(rate);
  Value max = confirmMax(b, first, mass);
  others.insert(others.begin(), {max, mendSum(b, mass, max)});
  op->replaceAllUsesWith(others);
  op.erase();
}
