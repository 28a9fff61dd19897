// Masked: two ways in which front ends treat masked scores apart, though their
// max already does.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Every s is -inf just where max s is. PyTorch's safe softmax asks.
static LogicalResult askTheMax(ReduceOp all, KernelRewriter &rewriter) {
  auto test = all.getValue().getDefiningOp<arith::CmpFOp>();
  if (!test || test.getPredicate() != arith::CmpFPredicate::OEQ ||
      !matchPattern(test.getRhs(), m_NegInfFloat()))
    return failure();
  for (Operation *user : test.getLhs().getUsers()) {
    auto max = dyn_cast<ReduceOp>(user);
    if (max && max.getKind() == ReduceKind::Max &&
        max.getAxis() == all.getAxis()) {
      all.replaceAllUsesWith(rewriter.isMinusInfinity(max));
      return success();
    }
  }
  return failure();
}

/// With s = select(c, x, -inf), exp(s - max s) is 0 where c is false, unless it
/// is false everywhere. JAX's `where=` selects that 0 again.
static LogicalResult dropSecondMask(ReduceOp sum, KernelRewriter &rewriter) {
  auto outer = sum.getValue().getDefiningOp<arith::SelectOp>();
  if (!outer || !matchPattern(outer.getFalseValue(), m_AnyZeroFloat()))
    return failure();
  std::optional<ShiftedExp> exp =
      matchShiftedExp(outer.getTrueValue(), sum.getAxis(), rewriter);
  if (!exp || exp->chain.ops.size() != 2)
    return failure();
  auto shift = dyn_cast<arith::SubFOp>(exp->chain.ops.back());
  auto inner = exp->max.score.getDefiningOp<arith::SelectOp>();
  if (!shift || shift.getRhs() != exp->max.result || !inner ||
      inner.getCondition() != outer.getCondition() ||
      !matchPattern(inner.getFalseValue(), m_NegInfFloat()))
    return failure();
  Value any =
      rewriter.reduce(ReduceKind::Or, outer.getCondition(), sum.getAxis());
  Value plain =
      rewriter.reduce(ReduceKind::Add, outer.getTrueValue(), sum.getAxis());
  sum.replaceAllUsesWith(
      arith::SelectOp::create(rewriter, any, plain, outer.getFalseValue())
          .getResult());
  return success();
}

LogicalResult rules::masked(Operation *op, KernelRewriter &rewriter) {
  if (ReduceOp sum = matchSum(op))
    return dropSecondMask(sum, rewriter);
  auto all = dyn_cast<ReduceOp>(op);
  if (!all || all.getKind() != ReduceKind::And)
    return failure();
  return askTheMax(all, rewriter);
}
