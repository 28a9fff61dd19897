// Tensor cores take 16-bit factors as they are, so what scales one must go
// elsewhere. With h and g of 16 bits:
//
//   sum (h * c) * g over d  =  c * sum h * g over d    if c is fixed along d
//   sum (h * c) * y over j  =  sum h * (c * y) over j  if y has all axes of c

#include "Regroup.h"

#include "softmax/Schedule/Products.h"

using namespace mlir;
using namespace mlir::softmax;

/// The operand of a product or a quotient that leads to a 16-bit factor.
static OpOperand *findScaledHalf(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_nonnull<arith::MulFOp, arith::DivFOp>(op))
    return nullptr;
  for (OpOperand &operand :
       op->getOpOperands().take_front(isa<arith::MulFOp>(op) ? 2 : 1))
    if (getWidenedHalf(operand.get()) || findScaledHalf(operand.get()))
      return &operand;
  return nullptr;
}

static LogicalResult regroup(Operation *op, KernelRewriter &rewriter) {
  auto sum = dyn_cast<ReductionOpInterface>(op);
  std::optional<ProductTerm> term = sum ? ProductTerm::match(op) : std::nullopt;
  const AxisAnalysis &analysis = rewriter.getAnalysis();
  if (!term || !term->isMatrixProduct(analysis))
    return failure();
  for (auto [own, other] :
       {std::pair(term->lhs, term->rhs), std::pair(term->rhs, term->lhs)}) {
    OpOperand *half = findScaledHalf(own);
    if (!half)
      continue;
    unsigned place = half->getOperandNumber();
    Value scale = half->getOwner()->getOperand(1 - place);
    AxisSet axes = analysis.axesOf(scale);
    bool movesOut = getWidenedHalf(other) || findScaledHalf(other);
    if (!(analysis.axesOf(half->get()) == analysis.axesOf(own)) ||
        (movesOut ? rewriter.varies(scale, sum.getAxis()) || term->where
                  : !analysis.axesOf(other).contains(axes)))
      continue;
    auto applyScale = [&](Value value) {
      Operation *copy = rewriter.clone(*half->getOwner());
      copy->setOperand(place, value);
      return copy->getResult(0);
    };
    Value product = arith::MulFOp::create(rewriter, half->get(),
                                          movesOut ? other : applyScale(other));
    if (term->where)
      product = arith::SelectOp::create(rewriter, term->where, product,
                                        rewriter.constant(own.getType(), 0));
    Value total = rewriter.reduce(ReduceKind::Add, product, sum.getAxis());
    op->getResult(0).replaceAllUsesWith(movesOut ? applyScale(total) : total);
    return success();
  }
  return failure();
}

void softmax::regroupFactors(KernelOp kernel) {
  KernelRewriter(kernel).applyRules({regroup});
}
