// Poison: select(m is NaN, x, m) is m, where a NaN max makes every output that
// could tell the two apart NaN anyway. A max that passes over NaNs, such as
// upstream's softmax starts with, then costs no more than an ordinary one.

#include "Rules.h"

using namespace mlir;
using namespace mlir::softmax;

/// Whether a NaN in any operand of `op` makes its result NaN.
static bool passesNaN(Operation &op) {
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::NegFOp, arith::ExtFOp, arith::TruncFOp, arith::MaximumFOp,
             arith::MinimumFOp, math::ExpOp, math::LogOp>(op);
}

LogicalResult rules::poison(Operation *op, KernelRewriter &rewriter) {
  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select)
    return failure();
  Value max = select.getFalseValue();
  auto online = max.getDefiningOp<OnlineOp>();
  auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
  if (!online || online.getMax() != max || !test ||
      test.getPredicate() != arith::CmpFPredicate::UNO ||
      test.getLhs() != max || test.getRhs() != max)
    return failure();

  // In a row whose max is NaN: what is NaN, and what else follows the select.
  DenseSet<Value> poisoned(llvm::from_range, online->getResults());
  DenseSet<Value> follows{select};
  auto usesAny = [](Operation &user, const DenseSet<Value> &values) {
    return llvm::any_of(user.getOperands(), [&](Value operand) {
      return values.contains(operand);
    });
  };
  Block *body = rewriter.getKernel().getBody();
  for (Operation &user : body->without_terminator()) {
    if (passesNaN(user) && usesAny(user, poisoned))
      poisoned.insert_range(user.getResults());
    else if (usesAny(user, follows))
      follows.insert_range(user.getResults());
  }
  if (usesAny(*body->getTerminator(), follows))
    return failure();
  select.replaceAllUsesWith(max);
  return success();
}
