// Share: online ops of one score and axis become one op with all their weights,
// and so do moments. Those take in the plain max and sums of their score too.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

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

/// Whether `other` finishes in the same sweep as `op`, over the same score.
static bool isBeside(MomentsOp op, Operation *other,
                     const KernelRewriter &rewriter) {
  auto reduction = dyn_cast<ReductionOpInterface>(other);
  return reduction && other != op && other->getOperand(0) == op.getScore() &&
         reduction.getAxis() == op.getAxis() &&
         rewriter.sweepsBefore(other->getResult(0), op.getAxis()) ==
             rewriter.sweepsBefore(op.getMax(), op.getAxis());
}

static LogicalResult join(MomentsOp first, MomentsOp second,
                          KernelRewriter &rewriter) {
  SmallVector<Moment> moments = first.getMoments();
  if (first.getRate() != second.getRate() ||
      (first.getHides() != second.getHides() && !moments.empty() &&
       !second.getMoments().empty()))
    return failure();
  bool hides = (moments.empty() ? second : first).getHides();
  for (const Moment &moment : second.getMoments())
    if (!llvm::is_contained(moments, moment))
      moments.push_back(moment);
  auto shared = MomentsOp::create(rewriter, first.getScore(), first.getRate(),
                                  moments, first.getAxis(), hides);
  for (MomentsOp old : {first, second}) {
    SmallVector<Value> results{shared.getMax(), shared.getSum()};
    for (const Moment &moment : old.getMoments())
      llvm::append_range(results, shared.getResultsOf(moment));
    if (old.getRate())
      results.push_back(old.getRate());
    old->replaceAllUsesWith(results);
  }
  return success();
}

/// A weight that has a centre already needs no sum of its own.
static LogicalResult absorb(MomentsOp op, OnlineOp online,
                            KernelRewriter &rewriter) {
  if (op.getRate() || online.getBlock())
    return failure();
  CodeBuilder b(rewriter.getLoc(), rewriter);
  SmallVector<Value> results{op.getMax()};
  for (Value weight : online.getWeights()) {
    if (matchPattern(weight, m_OneFloat())) {
      results.push_back(op.getSum());
      continue;
    }
    if (op.getHides() || !llvm::is_contained(op.getAround(), weight))
      return failure();
    ResultRange own = op.getResultsOf({weight, Moment::Kind::Around});
    results.push_back(
        rewriter.replaceWhere(rewriter.isMinusInfinity(op.getMax()), 0,
                              b.add(own[1], b.mul(own[0], op.getSum()))));
  }
  online->replaceAllUsesWith(results);
  return success();
}

static LogicalResult shareMoments(MomentsOp op, KernelRewriter &rewriter) {
  // What a rule that failed has left behind is not to be matched.
  auto others =
      llvm::filter_to_vector(op.getScore().getUsers(), [&](Operation *other) {
        return !other->use_empty() && isBeside(op, other, rewriter);
      });
  for (Operation *other : others) {
    if (auto max = dyn_cast<ReduceOp>(other);
        max && max.getKind() == ReduceKind::Max) {
      max.replaceAllUsesWith(op.getMax());
      return success();
    }
    if ((isa<MomentsOp>(other) &&
         succeeded(join(op, cast<MomentsOp>(other), rewriter))) ||
        (isa<OnlineOp>(other) &&
         succeeded(absorb(op, cast<OnlineOp>(other), rewriter))))
      return success();
  }
  return failure();
}

LogicalResult rules::share(Operation *op, KernelRewriter &rewriter) {
  if (auto moments = dyn_cast<MomentsOp>(op))
    return shareMoments(moments, rewriter);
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
  auto getRounding = [](OnlineOp own, OnlineOp other) {
    Attribute rounding = own->getAttr(OnlineOp::kRounds);
    return other.hasUnitWeights() ||
                   other->getAttr(OnlineOp::kRounds) == rounding
               ? rounding
               : nullptr;
  };
  for (Attribute rounding :
       {getRounding(first, second), getRounding(second, first)})
    if (rounding)
      shared->setAttr(OnlineOp::kRounds, rounding);
  for (OnlineOp old : {first, second}) {
    old.getMax().replaceAllUsesWith(shared.getMax());
    for (auto [weight, sum] : llvm::zip(old.getWeights(), old.getSums()))
      sum.replaceAllUsesWith(
          shared.getSums()[llvm::find(weights, weight) - weights.begin()]);
  }
  return success();
}
