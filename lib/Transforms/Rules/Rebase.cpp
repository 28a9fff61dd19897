// Rebase: sum w * exp(s - r) = exp(m - r) * sum w * exp(s - m), for m = max s
// and an invariant r that derives from it. The new sum is an online op, so it
// no longer waits for the max.

#include "Matchers.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::softmax;

/// Says why `exp` did not match, if it looks as if it was meant to.
static LogicalResult explainMismatch(ReduceOp sum, math::ExpOp exp,
                                     KernelRewriter &rewriter) {
  SmallVector<Max> maxima = maximaBehind(exp);
  if (maxima.empty())
    return rewriter.decline(sum, "rebase declined: no max is subtracted inside "
                                 "the exponential");
  if (llvm::none_of(maxima,
                    [&](const Max &max) { return max.axis == sum.getAxis(); }))
    return rewriter.decline(sum, "rebase declined: the max and the sum are "
                                 "over different axes");
  return rewriter.decline(sum, "rebase declined: the exponent is not a score "
                               "minus the max of that same score");
}

LogicalResult rules::rebase(Operation *op, KernelRewriter &rewriter) {
  ReduceOp sum = matchSum(op);
  if (!sum)
    return failure();
  Value axis = sum.getAxis();
  Factors weight;
  weight.include(sum.getValue(), axis,
                 rewriter.sweepsBefore(sum.getValue(), axis), rewriter);

  math::ExpOp candidate;
  std::optional<ShiftedExp> shifted;
  for (const Factor &factor : weight.factors) {
    auto exp = factor.value.getDefiningOp<math::ExpOp>();
    if (!exp || factor.divides || !rewriter.varies(exp, axis))
      continue;
    candidate = exp;
    shifted = matchShiftedExp(exp, axis, rewriter);
    if (shifted) {
      weight.factors.erase(&factor);
      break;
    }
  }
  if (!shifted)
    return candidate ? explainMismatch(sum, candidate, rewriter) : failure();

  const Max &max = shifted->max;
  if (llvm::any_of(weight.factors, [&](Factor factor) {
        return rewriter.sweepsBefore(factor.value, axis) >
               rewriter.sweepsBefore(max.score, axis);
      }))
    return rewriter.decline(sum, "rebase declined: the weight of the "
                                 "exponential waits for a sweep of its own");

  auto online =
      OnlineOp::create(rewriter, max.score,
                       weight.build(nullptr, sum.getType(), rewriter), axis);
  if (Attribute rounding = sum->getAttr(OnlineOp::kRounds))
    online->setAttr(OnlineOp::kRounds, rounding);
  // The factor stays even for r = m, where it is 1 unless m is infinite: it is
  // what makes such a row NaN.
  Value factor = shifted->chain.applyTo(online.getMax(), rewriter);
  rewriter.replaceSum(
      sum, arith::MulFOp::create(rewriter, factor, online.getSums().front()));
  if (auto reduce = max.result.getDefiningOp<ReduceOp>())
    reduce.replaceAllUsesWith(online.getMax());
  return success();
}
