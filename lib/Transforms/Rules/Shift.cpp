// Shift: exp(s) / sum exp(s) and log sum exp(s) get the max subtracted.
//
// Subtracting m from s scales exp(s) by exp(-m), and each product, quotient or
// sum built on it by a power of that. Where the power comes back to 0 the shift
// has cancelled, and under a logarithm it can be added back. So no spelling of
// the quotient needs a pattern of its own.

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
    if (!op || isa<math::ExpOp>(op) || !rewriter.varies(parts[next], axis))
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

/// Builds `root` again, with `shift` subtracted inside `exp`.
static Value buildShifted(Operation *root, math::ExpOp exp, Value shift,
                          const Scalings &scaled, KernelRewriter &rewriter) {
  Value shifted = arith::SubFOp::create(rewriter, exp.getOperand(), shift);
  IRMapping mapping;
  mapping.map(exp.getResult(),
              math::ExpOp::create(rewriter, shifted).getResult());
  for (Value value : llvm::drop_begin(scaled.keys()))
    rewriter.clone(*value.getDefiningOp(), mapping);
  return rewriter.clone(*root, mapping)->getResult(0);
}

static LogicalResult shiftAlong(math::ExpOp exp, Value axis,
                                KernelRewriter &rewriter) {
  auto buildMax = [&] {
    return rewriter.reduce(ReduceKind::Max, exp.getOperand(), axis);
  };
  Scalings scaled;
  scaled[exp] = {1, false};
  Operation *sum = nullptr;
  for (Operation *op = exp->getNextNode(); op; op = op->getNextNode()) {
    if (auto log = dyn_cast<math::LogOp>(op)) {
      Scaling scaling = scaled.lookup(log.getOperand());
      if (scaling.power != 1 || !scaling.summed)
        continue;
      Value shift = rewriter.zeroIfInfinite(buildMax());
      Value rest = buildShifted(log, exp, shift, scaled, rewriter);
      log->replaceAllUsesWith(arith::AddFOp::create(
          rewriter, rewriter.convert(shift, log.getType()), rest));
      return success();
    }
    std::optional<Scaling> scaling = scalingOf(op, axis, scaled);
    if (!scaling || std::abs(scaling->power) > kMaxPower)
      continue;
    if (scaling->power == 0 && scaling->summed) {
      op->getResult(0).replaceAllUsesWith(
          buildShifted(op, exp, buildMax(), scaled, rewriter));
      return success();
    }
    if (scaling->power != 0)
      scaled[op->getResult(0)] = *scaling;
    if (!sum && scaling->summed)
      sum = op;
  }
  if (!sum)
    return failure();
  return rewriter.decline(sum, "shift declined: this sum of exponentials may "
                               "overflow, but no quotient or logarithm would "
                               "undo a shift by the max");
}

LogicalResult rules::shift(Operation *op, KernelRewriter &rewriter) {
  auto exp = dyn_cast<math::ExpOp>(op);
  if (!exp)
    return failure();
  for (unsigned position : rewriter.getAnalysis().axesOf(op).list()) {
    Value axis = rewriter.getKernel().getAxis(position);
    if (!isShifted(exp.getOperand(), axis, rewriter) &&
        succeeded(shiftAlong(exp, axis, rewriter)))
      return success();
  }
  return failure();
}
