#include "Decompose/Blocked.h"

#include "Support/Slices.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Builds the condition under which a mask makes a value -inf. Throughout, a
/// null condition never holds.
class MaskFinder {
public:
  MaskFinder(CodeBuilder &b, bool losesNaN) : b(b), losesNaN(losesNaN) {}

  Value isHidden(Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    Value hidden = build(value);
    return known[value] = hidden;
  }

private:
  Value either(Value lhs, Value rhs) {
    return lhs && rhs ? b.either(lhs, rhs) : lhs ? lhs : rhs;
  }
  Value build(Value value);
  Value build(arith::SelectOp select);

  CodeBuilder &b;
  bool losesNaN;
  DenseMap<Value, Value> known;
};
} // namespace

Value MaskFinder::build(Value value) {
  if (matchPattern(value, m_NegInfFloat()))
    return b.constant(b.getBoolAttr(true));
  Operation *op = value.getDefiningOp();
  if (!op || !op->getParentOfType<LaunchOp>())
    return nullptr;
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return isHidden(op->getOperand(0));
  if (isa<arith::AddFOp>(op) && losesNaN) {
    Value left = isHidden(op->getOperand(0));
    return either(left, isHidden(op->getOperand(1)));
  }
  if (APFloat factor(0.0);
      isa<arith::MulFOp, arith::DivFOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantFloat(&factor)) &&
      factor.isFiniteNonZero() && !factor.isNegative())
    return isHidden(op->getOperand(0));
  auto select = dyn_cast<arith::SelectOp>(op);
  return select ? build(select) : nullptr;
}

Value MaskFinder::build(arith::SelectOp select) {
  Value onTrue = isHidden(select.getTrueValue());
  Value onFalse = isHidden(select.getFalseValue());
  Value hidden = onTrue && onFalse ? b.both(onTrue, onFalse) : nullptr;
  // A condition that waits for a reduction is a result, and no mask.
  Value condition = select.getCondition();
  if (Operation *op = condition.getDefiningOp();
      op && llvm::any_of(findSlice(op, [](Value) { return true; }),
                         llvm::IsaPred<ReductionOpInterface, SweepOp>))
    return hidden;
  if (onTrue)
    hidden = either(hidden, b.both(condition, onTrue));
  if (onFalse)
    hidden = either(hidden, b.both(b.negate(condition), onFalse));
  return hidden;
}

Value softmax::buildIsSeen(CodeBuilder &b, Value score, bool losesNaN) {
  Value hidden = MaskFinder(b, losesNaN).isHidden(score);
  return hidden ? b.negate(hidden) : nullptr;
}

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

/// exp(score - max), or exp(score) under a max of -inf.
static Value buildExp(CodeBuilder &b, Value score, Value max,
                      IntegerAttr bits) {
  Type type = max.getType();
  Value isEmpty = b.equal(max, b.real(-INFINITY, type));
  Value base = b.select(isEmpty, b.real(0, type), max);
  return DecayOp::create(b, b.sub(score, base), bits);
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
  auto contract = [&](Value where) -> Value {
    return ContractOp::create(b, exp, weight, axis, where);
  };
  if (!seen || !getTiling(axis).products)
    return contract(seen);
  // A tile of a product has no time for a mask. A hidden weight is multiplied
  // by 0, so it can only have done harm if a sum is NaN.
  Value sum = contract(nullptr);
  return b.choose(
      AnyOp::create(b, b.isNaN(sum)), [&] { return contract(seen); },
      [&] { return sum; });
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
  for (size_t sum : order)
    sums[sum] = buildSum(b, exp, op.getWeights()[sum], op.getAxis(), seen);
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
  auto findMax = [&] {
    return ReduceOp::create(b, ReduceKind::Max, score, axis);
  };
  ReduceOp first = findMax();
  Value exp = buildExp(b, score, first,
                       op->getAttrOfType<IntegerAttr>(OnlineOp::kBits));
  Value counted = op.hasUnitWeights() ? exp : keepInfinity(b, score, exp);
  // The exponentials are stored in the loop that sums them.
  if (split && !expansion.kept.empty())
    b.setInsertionPointAfter(expansion.kept.front().first);
  Values sums = buildSums(b, op, counted, variance);

  Value max = first;
  if (getRange(axis).getQuickMax()) {
    // The sums keep a NaN that this max drops.
    first->setAttr(ReduceOp::kQuick, b.getUnitAttr());
    max = b.choose(
        AnyOp::create(b, b.isNaN(sums.front())),
        [&]() -> Value { return findMax(); }, [&] { return max; });
  }
  // A score of +inf has made a NaN of plain sums, which is cheaper to mend
  // here.
  if (op.hasUnitWeights())
    for (Value &sum : sums)
      sum = b.select(b.less(max, b.real(INFINITY, max.getType())), sum, max);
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
