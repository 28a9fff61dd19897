// Cap: c * tanh(x / c) = x, where x / c is so small that tanh leaves it.
//
// Under a large c the quotient underflows, and the product would lose x.

#include "Rules.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Below this, tanh(r) rounds to r even in f64.
static constexpr double kLinear = 0x1p-27;
/// Under a constant up to this, no x of 2^-62 or more is lost.
static constexpr double kHarmlessCap = 0x1p64;

/// The quotient, if `value` is tanh(x / cap).
static arith::DivFOp matchRatio(Value value, Value cap) {
  auto tanh = value.getDefiningOp<math::TanhOp>();
  auto ratio =
      tanh ? tanh.getOperand().getDefiningOp<arith::DivFOp>() : nullptr;
  return ratio && ratio.getRhs() == cap ? ratio : nullptr;
}

LogicalResult rules::cap(Operation *op, KernelRewriter &rewriter) {
  auto product = dyn_cast<arith::MulFOp>(op);
  if (!product)
    return failure();
  arith::DivFOp ratio = matchRatio(product.getLhs(), product.getRhs());
  if (!ratio)
    ratio = matchRatio(product.getRhs(), product.getLhs());
  if (!ratio)
    return failure();
  Value x = ratio.getLhs(), cap = ratio.getRhs();
  auto isGuard = [&](Operation *user) {
    return isa<arith::SelectOp>(user) && user->getOperand(1) == x;
  };
  FloatAttr constant;
  if (llvm::all_of(product->getUsers(), isGuard) ||
      (matchPattern(cap, m_Constant(&constant)) &&
       std::abs(constant.getValueAsDouble()) <= kHarmlessCap))
    return failure();

  // c - c is NaN for an infinite c, whose product then stays NaN.
  Value limit =
      arith::AddFOp::create(rewriter, arith::SubFOp::create(rewriter, cap, cap),
                            rewriter.constant(cap.getType(), kLinear));
  Value isLinear =
      arith::CmpFOp::create(rewriter, arith::CmpFPredicate::OLT,
                            math::AbsFOp::create(rewriter, ratio), limit);
  auto guard = arith::SelectOp::create(rewriter, isLinear, x, product);
  product.getResult().replaceAllUsesExcept(guard, guard);
  return success();
}
