// Log: log(exp(a) / d) = a - log d, where d comes from a collective.
//
// It saves an exp and a log for each element, and nothing underflows.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
struct Quotient {
  Value numerator, denominator;
};
} // namespace

/// Matches n / d, n * (1 / d) and (1 / d) * n.
static std::optional<Quotient> matchQuotient(Value value) {
  if (auto divide = value.getDefiningOp<arith::DivFOp>())
    return Quotient{divide.getLhs(), divide.getRhs()};
  auto multiply = value.getDefiningOp<arith::MulFOp>();
  if (!multiply)
    return std::nullopt;
  for (unsigned side : {0, 1})
    if (auto inverse = multiply.getOperand(side).getDefiningOp<arith::DivFOp>();
        inverse && matchPattern(inverse.getLhs(), m_OneFloat()))
      return Quotient{multiply.getOperand(1 - side), inverse.getRhs()};
  return std::nullopt;
}

/// A pick commutes with element-wise ops, so the rule looks through it.
static Value skipPicks(Value value, SmallVectorImpl<PickOp> &picks) {
  while (auto pick = value.getDefiningOp<PickOp>()) {
    picks.push_back(pick);
    value = pick.getValue();
  }
  return value;
}

LogicalResult rules::log(Operation *op, KernelRewriter &rewriter) {
  auto log = dyn_cast<math::LogOp>(op);
  if (!log)
    return failure();
  SmallVector<PickOp> picks;
  std::optional<Quotient> quotient =
      matchQuotient(skipPicks(log.getOperand(), picks));
  if (!quotient || llvm::any_of(picks, [&](PickOp pick) {
        return rewriter.varies(quotient->denominator, pick.getAxis());
      }))
    return failure();
  auto exp = skipPicks(quotient->numerator, picks).getDefiningOp<math::ExpOp>();
  if (!exp || llvm::none_of(sourcesOf(quotient->denominator), [](Value source) {
        return source.getDefiningOp<CollectiveOpInterface>();
      }))
    return failure();

  Value exponent = exp.getOperand();
  for (PickOp pick : llvm::reverse(picks))
    exponent =
        PickOp::create(rewriter, exponent, pick.getIndex(), pick.getAxis());
  log->replaceAllUsesWith(arith::SubFOp::create(
      rewriter, exponent,
      math::LogOp::create(rewriter, quotient->denominator)));
  return success();
}
