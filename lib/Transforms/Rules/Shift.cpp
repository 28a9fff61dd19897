// Shift: exp(s) / sum exp(s) and log sum exp(s) get the max subtracted.
//
// Subtracting m from s scales exp(s) by exp(-m), and each product, quotient or
// sum built on it by a power of that. Where the power comes back to 0 the shift
// has cancelled, and under a logarithm it can be added back. So no spelling of
// the quotient needs a pattern of its own. An invariant that is added to the
// sum is scaled along with it, and then has its say in the shift.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// How a value follows a scaling of the exponential.
struct Scaling {
  int64_t power = 0;
  /// Whether a sum along the axis lies between the two.
  bool summed = false;
};
using Scalings = llvm::MapVector<Value, Scaling>;
} // namespace

/// Keeps the power of a value that is squared again and again from overflowing.
static constexpr int64_t kMaxPower = 1 << 10;

/// Whether a max along `axis` has already been subtracted from `score`.
static bool isShifted(Value score, Value axis, const KernelRewriter &rewriter) {
  SetVector<Value> parts;
  parts.insert(score);
  for (unsigned next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (!op || isa<math::ExpOp, math::Exp2Op>(op) ||
        !rewriter.varies(parts[next], axis))
      continue;
    std::optional<InvariantStep> step =
        matchInvariantStep(parts[next], axis, rewriter);
    if (step && step->isAdditive() &&
        llvm::any_of(maximaBehind(step->invariant),
                     [&](const Max &max) { return max.axis == axis; }))
      return true;
    parts.insert_range(op->getOperands());
  }
  return false;
}

/// How the result of `op` scales, if it does so by a power.
static std::optional<Scaling> scalingOf(Operation *op, Value axis,
                                        const Scalings &known) {
  if (llvm::none_of(op->getOperands(),
                    [&](Value operand) { return known.contains(operand); }))
    return std::nullopt;
  Scaling first = known.lookup(op->getOperands().front());
  Scaling last = known.lookup(op->getOperands().back());
  bool summed = first.summed || last.summed;
  if (isa<arith::MulFOp>(op))
    return Scaling{first.power + last.power, summed};
  if (isa<arith::DivFOp>(op))
    return Scaling{first.power - last.power, summed};
  if (isa<arith::AddFOp, arith::SubFOp, arith::NegFOp, arith::ExtFOp,
          arith::TruncFOp>(op) &&
      first.power == last.power)
    return Scaling{first.power, summed};
  if ((matchSum(op) || isa<PickOp>(op)) &&
      cast<CollectiveOpInterface>(op).getAxis() == axis)
    return Scaling{first.power, summed || isa<ReduceOp>(op)};
  return std::nullopt;
}

namespace {
/// Follows one exponential through a kernel, for one axis.
class Shifter {
public:
  Shifter(Operation *exp, Value axis, KernelRewriter &rewriter)
      : exp(exp), score(exp->getOperand(0)), axis(axis), rewriter(rewriter) {}
  LogicalResult run();

private:
  bool isPlainSum(Value value) const {
    return scaled.lookup(value).power == 1 && scaled.lookup(value).summed;
  }
  OpOperand *findCompanion(Operation *op) const;
  Value getExponent(Value companion) const;
  Value buildShift();
  Value buildExp(Value exponent, Value shift);
  Value buildShifted(Value value, Value shift);
  void shiftLogarithm(Operation *log);

  Operation *exp;
  Value score, axis;
  KernelRewriter &rewriter;
  Scalings scaled;
  /// For an addition to the sum, its invariant operand.
  llvm::MapVector<Operation *, OpOperand *> companions;
};
} // namespace

OpOperand *Shifter::findCompanion(Operation *op) const {
  if (!isa<arith::AddFOp>(op) || op->getResult(0).getType() != score.getType())
    return nullptr;
  for (unsigned side : {0, 1})
    if (Value other = op->getOperand(1 - side);
        isPlainSum(op->getOperand(side)) && !scaled.contains(other) &&
        !rewriter.varies(other, axis))
      return &op->getOpOperand(1 - side);
  return nullptr;
}

/// Null unless it is an exponential too, as a sink's is.
Value Shifter::getExponent(Value companion) const {
  Operation *op = companion.getDefiningOp();
  return op && op->getName() == exp->getName() ? op->getOperand(0) : nullptr;
}

Value Shifter::buildShift() {
  Value shift = rewriter.reduce(ReduceKind::Max, score, axis);
  for (OpOperand *companion : llvm::make_second_range(companions)) {
    Value exponent = getExponent(companion->get());
    shift = arith::MaximumFOp::create(
        rewriter, shift,
        exponent ? exponent : rewriter.constant(score.getType(), 0));
  }
  return shift;
}

/// A null exponent is 0.
Value Shifter::buildExp(Value exponent, Value shift) {
  Value shifted =
      exponent ? arith::SubFOp::create(rewriter, exponent, shift).getResult()
               : arith::NegFOp::create(rewriter, shift);
  Operation *copy = rewriter.clone(*exp);
  copy->setOperands(shifted);
  return copy->getResult(0);
}

/// Builds `value` again, with `shift` subtracted inside the exponential.
Value Shifter::buildShifted(Value value, Value shift) {
  IRMapping mapping;
  mapping.map(exp->getResult(0), buildExp(score, shift));
  for (Value each : llvm::drop_begin(scaled.keys())) {
    Operation *copy = rewriter.clone(*each.getDefiningOp(), mapping);
    if (OpOperand *companion = companions.lookup(each.getDefiningOp())) {
      Value exponent = getExponent(companion->get());
      Value term = buildExp(exponent, shift);
      copy->setOperand(
          companion->getOperandNumber(),
          exponent ? term
                   : arith::MulFOp::create(rewriter, companion->get(), term));
    }
  }
  return mapping.lookup(value);
}

void Shifter::shiftLogarithm(Operation *log) {
  Type type = log->getResult(0).getType();
  Value shift = rewriter.zeroIfInfinite(buildShift());
  Operation *rest = rewriter.clone(*log);
  rest->setOperands(buildShifted(log->getOperand(0), shift));
  shift = rewriter.convert(shift, type);
  if (isa<math::Exp2Op>(exp) != isa<math::Log2Op>(log))
    shift = arith::MulFOp::create(
        rewriter, shift,
        rewriter.constant(type, isa<math::Exp2Op>(exp) ? llvm::numbers::ln2
                                                       : llvm::numbers::log2e));
  log->replaceAllUsesWith(
      arith::AddFOp::create(rewriter, shift, rest->getResult(0)));
}

/// log1p(d) is log(1 + d), which can be shifted, wherever d is large enough to
/// lose nothing by that.
static void splitLog1p(math::Log1pOp op, KernelRewriter &rewriter) {
  Value sum = op.getOperand(), one = rewriter.constant(op.getType(), 1);
  Value isSmall =
      arith::CmpFOp::create(rewriter, arith::CmpFPredicate::OLT, sum, one);
  Value small = math::Log1pOp::create(
      rewriter, arith::MinimumFOp::create(rewriter, sum, one));
  Value large =
      math::LogOp::create(rewriter, arith::AddFOp::create(rewriter, sum, one));
  op->replaceAllUsesWith(
      arith::SelectOp::create(rewriter, isSmall, small, large));
}

LogicalResult Shifter::run() {
  scaled[exp->getResult(0)] = {1, false};
  for (Operation *op = exp->getNextNode(); op; op = op->getNextNode()) {
    if (isa<math::LogOp, math::Log2Op>(op) && isPlainSum(op->getOperand(0))) {
      shiftLogarithm(op);
      return success();
    }
    if (isa<math::Log1pOp>(op) && isPlainSum(op->getOperand(0))) {
      splitLog1p(cast<math::Log1pOp>(op), rewriter);
      return success();
    }
    std::optional<Scaling> scaling = scalingOf(op, axis, scaled);
    if (OpOperand *companion = findCompanion(op)) {
      companions[op] = companion;
      scaling = {1, true};
    }
    if (!scaling || std::abs(scaling->power) > kMaxPower)
      continue;
    if (scaling->power == 0 && !scaling->summed)
      continue;
    Value result = op->getResult(0);
    scaled[result] = *scaling;
    if (scaling->power == 0) {
      result.replaceAllUsesWith(buildShifted(result, buildShift()));
      return success();
    }
  }
  return failure();
}

LogicalResult rules::shift(Operation *op, KernelRewriter &rewriter) {
  if (!isa<math::ExpOp, math::Exp2Op>(op))
    return failure();
  for (unsigned position : rewriter.getAnalysis().axesOf(op).list()) {
    Value axis = rewriter.getKernel().getAxis(position);
    if (!isShifted(op->getOperand(0), axis, rewriter) &&
        succeeded(Shifter(op, axis, rewriter).run()))
      return success();
  }
  return failure();
}
