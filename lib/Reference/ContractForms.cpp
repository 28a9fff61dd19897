// Recognises a probability, a log-probability, a logsumexp or a loss of exact
// scores. This shares no matcher with the rules, whose work it is to check.

#include "Stages.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// The value that `value` only casts, negates, blanks out or chooses from.
static Value lookThrough(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    auto isConstant = [&](unsigned operand) {
      return matchPattern(op->getOperand(operand), m_Constant());
    };
    if (isa<arith::ExtFOp, arith::TruncFOp, arith::NegFOp, PickOp, TopKOp>(op))
      value = op->getOperand(0);
    else if (isa<arith::SubFOp>(op) &&
             matchPattern(op->getOperand(0), m_AnyZeroFloat()))
      value = op->getOperand(1);
    else if (isa<arith::SelectOp>(op) && (isConstant(1) || isConstant(2)))
      value = op->getOperand(isConstant(1) ? 2 : 1);
    else
      break;
  }
  return value;
}

/// Whether `value` is an exact score, or an online max of one, less any shifts.
static bool isShiftedScore(Value value, const PrecisionAnalysis &analysis) {
  while (!analysis.of(value).isExact()) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<arith::SubFOp, PickOp, TopKOp, OnlineOp>(op))
      return false;
    value = op->getOperand(0);
  }
  return true;
}

/// The axis of the sums behind `value`. It is null unless they are all plain
/// sums of exponentials of exact scores, and there is nothing else to blur
/// them.
static Value findPlainSumAxis(Value value, const PrecisionAnalysis &analysis) {
  Value axis;
  SetVector<Value> sources;
  sources.insert(value);
  for (unsigned next = 0; next < sources.size(); ++next) {
    if (analysis.of(sources[next]).isExact())
      continue;
    Operation *op = sources[next].getDefiningOp();
    if (!op || op->getBlock() != value.getParentBlock())
      return nullptr;
    bool plain = true;
    if (auto online = dyn_cast<OnlineOp>(op)) {
      axis = online.getAxis();
      plain = analysis.of(online.getScore()).isExact() &&
              llvm::all_of(online.getWeights(), [](Value weight) {
                return matchPattern(weight, m_OneFloat());
              });
    } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
      bool isSum = reduce.getKind() == ReduceKind::Add;
      axis = isSum ? reduce.getAxis() : axis;
      plain =
          isSum
              ? isa_and_present<math::ExpOp>(reduce.getValue().getDefiningOp())
              : analysis.of(reduce.getValue()).isExact();
    } else if (auto exp = dyn_cast<math::ExpOp>(op)) {
      plain = isShiftedScore(exp.getOperand(), analysis);
    } else if (isa<math::MathDialect>(op->getDialect())) {
      plain = isa<math::LogOp, math::AbsFOp>(op);
    }
    if (!plain)
      return nullptr;
    sources.insert_range(op->getOperands());
  }
  return axis;
}

static bool isExp(Value value) {
  return lookThrough(value).getDefiningOp<math::ExpOp>();
}

/// Whether `value` is a sum, perhaps with the factor that rebasing leaves.
static bool isSum(Value value) {
  value = lookThrough(value);
  if (auto rebased = value.getDefiningOp<arith::MulFOp>();
      rebased && isExp(rebased.getLhs()))
    value = rebased.getRhs();
  auto reduce = value.getDefiningOp<ReduceOp>();
  return (reduce && reduce.getKind() == ReduceKind::Add) ||
         value.getDefiningOp<OnlineOp>();
}

static bool isLog(Value value) { return value.getDefiningOp<math::LogOp>(); }

static bool matchProbability(Value value, ContractForm &form) {
  if (auto divide = value.getDefiningOp<arith::DivFOp>()) {
    form.divisor = divide.getRhs();
    return isExp(divide.getLhs()) && isSum(form.divisor);
  }
  if (auto multiply = value.getDefiningOp<arith::MulFOp>()) {
    Value exp = multiply.getLhs();
    form.factor = multiply.getRhs();
    if (!isExp(exp))
      std::swap(exp, form.factor);
    auto inverse = form.factor.getDefiningOp<arith::DivFOp>();
    return isExp(exp) && inverse && isSum(inverse.getRhs()) &&
           matchPattern(inverse.getLhs(), m_OneFloat());
  }
  return isExp(value);
}

/// The m of m + log d, or null.
static Value matchLogSumExp(Value value) {
  auto add = value.getDefiningOp<arith::AddFOp>();
  if (!add || isLog(add.getLhs()) == isLog(add.getRhs()))
    return nullptr;
  Value shift = isLog(add.getLhs()) ? add.getRhs() : add.getLhs();
  return lookThrough(shift).getDefiningOp<CollectiveOpInterface>() ? shift
                                                                   : nullptr;
}

static bool matchLogarithm(Value value, const PrecisionAnalysis &analysis,
                           ContractForm &form) {
  form.shift = matchLogSumExp(value);
  if (form.shift || isLog(value))
    return true;
  auto subtract = value.getDefiningOp<arith::SubFOp>();
  return subtract && llvm::any_of(llvm::seq(2U), [&](unsigned side) {
           Value log = subtract.getOperand(side);
           return (isLog(log) || matchLogSumExp(log)) &&
                  isShiftedScore(subtract.getOperand(1 - side), analysis);
         });
}

std::optional<ContractForm>
softmax::matchContractForm(Value yielded, const PrecisionAnalysis &analysis) {
  Value axis = findPlainSumAxis(yielded, analysis);
  if (!axis || analysis.of(yielded).epsilon > kEpsilonF32)
    return std::nullopt;
  Value core = lookThrough(yielded);
  ContractForm probability{ContractForm::Kind::Probability, axis, {}, {}, {}};
  if (matchProbability(core, probability))
    return probability;
  ContractForm logarithm{ContractForm::Kind::Logarithm, axis, {}, {}, {}};
  if (matchLogarithm(core, analysis, logarithm))
    return logarithm;
  return std::nullopt;
}
