// Pick: sum select(j == label, v, 0) is v at the label, which costs no sweep.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Whether `value` is `axis`, in a type that is too wide for it to wrap around.
static bool isAxis(Value value, Value axis) {
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  return value == axis || (cast && cast.getIn() == axis &&
                           value.getType().getIntOrFloatBitWidth() >= 32);
}

LogicalResult rules::pick(Operation *op, KernelRewriter &rewriter) {
  ReduceOp sum = matchSum(op);
  auto select = sum ? sum.getValue().getDefiningOp<arith::SelectOp>() : nullptr;
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test)
    return failure();

  Value axis = sum.getAxis();
  Value chosen = select.getTrueValue(), others = select.getFalseValue();
  if (test.getPredicate() == arith::CmpIPredicate::ne)
    std::swap(chosen, others);
  else if (test.getPredicate() != arith::CmpIPredicate::eq)
    return failure();
  Value position = test.getLhs(), label = test.getRhs();
  if (!isAxis(position, axis))
    std::swap(position, label);
  if (!isAxis(position, axis) || rewriter.varies(label, axis) ||
      !matchPattern(others, m_AnyZeroFloat()))
    return failure();

  if (!label.getType().isIndex())
    label = arith::IndexCastOp::create(rewriter, axis.getType(), label);
  // Out of range the sum is 0, but the pick is NaN.
  Value outOfRange = arith::CmpIOp::create(rewriter, arith::CmpIPredicate::uge,
                                           label, rewriter.extentOf(axis));
  sum.replaceAllUsesWith(rewriter.replaceWhere(
      outOfRange, 0, PickOp::create(rewriter, chosen, label, axis)));
  return success();
}
