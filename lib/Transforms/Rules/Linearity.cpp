// Linearity: invariant factors, divisors, terms and selects leave a sum, so
// that it runs a sweep earlier. A value is "late" if it waits for the last
// sweep that the summand waits for. Only late values move.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::softmax;

/// Each term or select doubles the sums, which soon costs more than a sweep.
static constexpr unsigned kMaxSplits = 4;

namespace {
/// Builds a sum again, out of sums that have nothing late inside but an
/// exponential which can be rebased. Its methods return null if they cannot.
class EarlySum {
public:
  EarlySum(ReduceOp sum, bool dropRounding, KernelRewriter &rewriter)
      : sum(sum), axis(sum.getAxis()), dropRounding(dropRounding),
        sweeps(rewriter.sweepsBefore(sum.getValue(), axis)),
        rewriter(rewriter) {}

  /// The sum of `others` times `value`.
  Value build(Factors others, Value value);
  bool movedAnything() const { return moved; }

private:
  Value buildThrough(const Factors &others, Value late);
  Value buildTerms(const Factors &others, Operation *addOrSubtract);
  Value buildPlain(const Factors &summand);
  Value decline(const Twine &reason);

  bool isLate(Value value) const {
    return rewriter.sweepsBefore(value, axis) >= sweeps;
  }
  bool canRebase(Factor factor) const;
  bool derivesFrom(Value invariant, Value varying) const;

  ReduceOp sum;
  Value axis;
  bool dropRounding;
  unsigned sweeps;
  KernelRewriter &rewriter;
  unsigned splits = 0;
  bool moved = false;
  /// The type of a rounding that was dropped, which the lowering may put back.
  Attribute rounding = sum->getAttr(OnlineOp::kRounds);
};
} // namespace

Value EarlySum::decline(const Twine &reason) {
  (void)rewriter.decline(sum, "linearity declined: " + reason);
  return nullptr;
}

bool EarlySum::canRebase(Factor factor) const {
  std::optional<ShiftedExp> exp = matchShiftedExp(factor.value, axis, rewriter);
  return exp && !factor.divides && !isLate(exp->max.score);
}

/// Whether `invariant` is a reduction of data that `varying` is made from.
bool EarlySum::derivesFrom(Value invariant, Value varying) const {
  SetVector<Value> reduced = sourcesOf(invariant);
  return llvm::any_of(sourcesOf(varying), [&](Value source) {
    return source != axis && rewriter.varies(source, axis) &&
           reduced.contains(source);
  });
}

Value EarlySum::build(Factors others, Value value) {
  if (matchPattern(value, m_AnyZeroFloat()))
    return value;
  others.include(value, axis, sweeps, rewriter);

  Factors inside, outside;
  outside.negated = others.negated;
  Value obstacle;
  bool hasExp = false;
  for (Factor factor : others.factors) {
    bool waits = isLate(factor.value);
    if (waits && !rewriter.varies(factor.value, axis)) {
      outside.factors.push_back(factor);
      continue;
    }
    if (waits && !hasExp && canRebase(factor)) {
      hasExp = true;
      waits = false;
    }
    if (waits && factor.divides)
      return nullptr;
    if (waits && !obstacle)
      obstacle = factor.value;
    else
      inside.factors.push_back(factor);
  }

  // x / max x is there to keep the sum in range, as the shift does for an exp.
  for (Factor scale : outside.factors)
    for (Factor factor : inside.factors)
      if (!hasExp && !obstacle && derivesFrom(scale.value, factor.value))
        return decline("a factor that is reduced from the summand may be "
                       "there to keep it in range");
  moved |= !outside.factors.empty();
  if (!obstacle)
    return outside.build(buildPlain(inside), sum.getType(), rewriter);
  llvm::append_range(inside.factors, outside.factors);
  inside.negated = outside.negated;
  return buildThrough(inside, obstacle);
}

Value EarlySum::buildPlain(const Factors &summand) {
  if (!summand.factors.empty()) {
    Value plain = rewriter.reduce(
        ReduceKind::Add, summand.build(nullptr, sum.getType(), rewriter), axis);
    if (rounding)
      plain.getDefiningOp()->setAttr(OnlineOp::kRounds, rounding);
    return plain;
  }
  Value count = arith::IndexCastOp::create(rewriter, rewriter.getI64Type(),
                                           rewriter.extentOf(axis));
  return arith::SIToFPOp::create(rewriter, sum.getType(), count);
}

Value EarlySum::buildThrough(const Factors &others, Value late) {
  if (auto extend = late.getDefiningOp<arith::ExtFOp>()) {
    auto round = extend.getIn().getDefiningOp<arith::TruncFOp>();
    if (!round || round.getIn().getType() != late.getType())
      return nullptr;
    if (!dropRounding)
      return decline("the summand is rounded, and 'drop-rounding' is off");
    moved = true;
    llvm::SaveAndRestore<Attribute> dropped(rounding,
                                            TypeAttr::get(round.getType()));
    return build(others, round.getIn());
  }
  if (++splits > kMaxSplits)
    return nullptr;
  Operation *op = late.getDefiningOp();
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    return buildTerms(others, op);

  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select || rewriter.varies(select.getCondition(), axis))
    return nullptr;
  moved = true;
  Value ifTrue = build(others, select.getTrueValue());
  Value ifFalse = ifTrue ? build(others, select.getFalseValue()) : nullptr;
  if (!ifFalse)
    return nullptr;
  return arith::SelectOp::create(rewriter, select.getCondition(), ifTrue,
                                 ifFalse);
}

Value EarlySum::buildTerms(const Factors &others, Operation *addOrSubtract) {
  Value varying = addOrSubtract->getOperand(0);
  Value invariant = addOrSubtract->getOperand(1);
  if (rewriter.varies(invariant, axis))
    std::swap(varying, invariant);
  if (rewriter.varies(invariant, axis))
    return nullptr;
  if (derivesFrom(invariant, varying))
    return decline("a term that is reduced from the summand may be there to "
                   "cancel it");
  moved = true;
  Value lhs = build(others, addOrSubtract->getOperand(0));
  Value rhs = lhs ? build(others, addOrSubtract->getOperand(1)) : nullptr;
  if (!rhs)
    return nullptr;
  Operation *total = rewriter.clone(*addOrSubtract);
  total->setOperands({lhs, rhs});
  return total->getResult(0);
}

static LogicalResult applyLinearity(Operation *op, bool dropRounding,
                                    KernelRewriter &rewriter) {
  ReduceOp sum = matchSum(op);
  if (!sum || rewriter.sweepsBefore(sum.getValue(), sum.getAxis()) == 0)
    return failure();
  EarlySum early(sum, dropRounding, rewriter);
  Value replacement = early.build({}, sum.getValue());
  if (!replacement || !early.movedAnything())
    return failure();
  rewriter.replaceSum(sum, replacement);
  return success();
}

LogicalResult rules::linearity(Operation *op, KernelRewriter &rewriter) {
  return applyLinearity(op, /*dropRounding=*/false, rewriter);
}

LogicalResult rules::linearityPastRounding(Operation *op,
                                           KernelRewriter &rewriter) {
  return applyLinearity(op, /*dropRounding=*/true, rewriter);
}
