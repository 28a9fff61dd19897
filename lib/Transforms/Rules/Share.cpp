// Share: online ops of one score and axis become one op with all their weights.

#include "Matchers.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::softmax;

/// Ops that finish in the same sweep cannot depend on each other.
static bool canShare(OnlineOp first, OnlineOp second,
                     const KernelRewriter &rewriter) {
  Value axis = first.getAxis();
  return first.getScore() == second.getScore() && axis == second.getAxis() &&
         rewriter.sweepsBefore(first.getMax(), axis) ==
             rewriter.sweepsBefore(second.getMax(), axis) &&
         (!first.getBlock() || !second.getBlock() ||
          first.getBlock() == second.getBlock());
}

LogicalResult rules::share(Operation *op, KernelRewriter &rewriter) {
  auto first = dyn_cast<OnlineOp>(op);
  if (!first)
    return failure();
  auto others = op->getBlock()->getOps<OnlineOp>();
  auto found = llvm::find_if(others, [&](OnlineOp other) {
    return other != first && canShare(first, other, rewriter);
  });
  if (found == others.end())
    return failure();
  OnlineOp second = *found;

  SetVector<Value> weights;
  weights.insert_range(first.getWeights());
  weights.insert_range(second.getWeights());
  auto shared = OnlineOp::create(
      rewriter, first.getScore(), ValueRange(weights.getArrayRef()),
      first.getAxis(), (first.getBlock() ? first : second).getBlockAttr());
  for (OnlineOp old : {first, second}) {
    old.getMax().replaceAllUsesWith(shared.getMax());
    for (auto [weight, sum] : llvm::zip(old.getWeights(), old.getSums()))
      sum.replaceAllUsesWith(
          shared.getSums()[llvm::find(weights, weight) - weights.begin()]);
  }
  return success();
}
