// Hide: select(c, exp(s), 0) = exp(select(c, s, -inf)), and likewise for a
// factor that is a boolean. A max of the scores then passes over the hidden
// ones.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

LogicalResult rules::hide(Operation *op, KernelRewriter &rewriter) {
  // One that is shifted already has had its max.
  if (!isa<math::ExpOp, math::Exp2Op>(op) || !op->hasOneUse() ||
      !maximaBehind(op->getOperand(0)).empty())
    return failure();
  OpOperand &use = *op->use_begin();
  Operation *user = use.getOwner();
  unsigned side = use.getOperandNumber();
  Value score = op->getOperand(0), condition;
  if (isa<arith::SelectOp>(user) &&
      matchPattern(user->getOperand(3 - side), m_PosZeroFloat())) {
    condition = user->getOperand(0);
  } else if (isa<arith::MulFOp>(user)) {
    auto cast = user->getOperand(1 - side).getDefiningOp<arith::UIToFPOp>();
    if (cast && cast.getIn().getType().isInteger(1))
      condition = cast.getIn();
  }
  if (!condition)
    return failure();
  Value lowest = rewriter.constant(score.getType(), -INFINITY);
  Value masked =
      side == 2 ? arith::SelectOp::create(rewriter, condition, lowest, score)
                : arith::SelectOp::create(rewriter, condition, score, lowest);
  Operation *copy = rewriter.clone(*op);
  copy->setOperands(masked);
  user->replaceAllUsesWith(copy);
  return success();
}
