#include "softmax/Dialect/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

static Operation *getInnerDefinition(Value value) {
  Operation *op = value.getDefiningOp();
  return op && (op->getParentOfType<LaunchOp>() ||
                op->getParentOfType<KernelOp>())
             ? op
             : nullptr;
}

bool softmax::waitsForReduction(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = getInnerDefinition(sources[next]);
    if (!op)
      continue;
    if (isa<ReductionOpInterface, TopKOp, ThresholdOp, SearchOp>(op) ||
        op->getNumRegions() != 0)
      return true;
    sources.insert_range(op->getOperands());
  }
  return false;
}

/// Whether `value` comes straight from a tensor.
static bool isElement(Value value) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<PickOp, arith::ExtFOp, arith::TruncFOp>(op))
    return isElement(op->getOperand(0));
  // In a launch, that is how a pick looks.
  if (isa_and_nonnull<arith::SelectOp>(op) &&
      matchPattern(op->getOperand(2), m_NaNFloat()))
    return isElement(op->getOperand(1));
  return value.getDefiningOp<LoadOp>() ||
         (isa<BlockArgument>(value) &&
          isa<KernelOp>(value.getParentBlock()->getParentOp()));
}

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

  /// Whether any of the masks that were found is added.
  bool hasSum = false;

private:
  Value either(Value lhs, Value rhs) {
    return lhs && rhs ? b.either(lhs, rhs) : lhs ? lhs : rhs;
  }
  Value build(Value value);
  Value buildScaled(Operation *op);
  Value build(arith::SelectOp select);

  CodeBuilder &b;
  bool losesNaN;
  DenseMap<Value, Value> known;
};
} // namespace

Value MaskFinder::build(Value value) {
  if (matchPattern(value, m_NegInfFloat()))
    return b.constant(b.getBoolAttr(true));
  Operation *op = getInnerDefinition(value);
  if (!op)
    return nullptr;
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return isHidden(op->getOperand(0));
  if (isa<arith::AddFOp>(op) && losesNaN) {
    Value hidden;
    for (Value term : op->getOperands())
      hidden =
          either(hidden, isElement(term) && !waitsForReduction(term)
                             ? b.equal(term, b.real(-INFINITY, term.getType()))
                             : isHidden(term));
    hasSum |= hidden != nullptr;
    return hidden;
  }
  if (isa<arith::MulFOp, arith::DivFOp>(op))
    return buildScaled(op);
  auto select = dyn_cast<arith::SelectOp>(op);
  return select ? build(select) : nullptr;
}

/// A positive, finite factor leaves -inf as it is. Only before a product does
/// it pay to ask that when the kernel runs.
Value MaskFinder::buildScaled(Operation *op) {
  Value scaled = op->getOperand(0), factor = op->getOperand(1);
  if (isa<arith::MulFOp>(op) && waitsForReduction(factor))
    std::swap(scaled, factor);
  if (APFloat known(0.0); matchPattern(factor, m_ConstantFloat(&known)))
    return known.isFiniteNonZero() && !known.isNegative() ? isHidden(scaled)
                                                          : nullptr;
  Value hidden =
      losesNaN && !waitsForReduction(factor) ? isHidden(scaled) : nullptr;
  if (!hidden)
    return nullptr;
  Type type = factor.getType();
  Value isPositive = b.less(b.real(0, type), factor);
  return b.both(hidden,
                b.both(isPositive, b.less(factor, b.real(INFINITY, type))));
}

Value MaskFinder::build(arith::SelectOp select) {
  Value onTrue = isHidden(select.getTrueValue());
  Value onFalse = isHidden(select.getFalseValue());
  Value hidden = onTrue && onFalse ? b.both(onTrue, onFalse) : nullptr;
  Value condition = select.getCondition();
  if (waitsForReduction(condition))
    return hidden;
  // What one side always hides needs no test of the other's condition.
  auto isAlways = [](Value test) {
    return test && matchPattern(test, m_One());
  };
  if (isAlways(onFalse))
    return either(b.negate(condition), onTrue);
  if (isAlways(onTrue))
    return either(condition, onFalse);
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

Value softmax::applyAddedMasks(CodeBuilder &b, Value score) {
  MaskFinder masks(b, /*losesNaN=*/true);
  Value hidden = masks.isHidden(score);
  return hidden && masks.hasSum
             ? b.select(hidden, b.real(-INFINITY, score.getType()), score)
             : score;
}
