// Monotone: top_k f(s) = f(top_k s), for an increasing f that waits for a sweep
// which s does not, such as exp(s - m) / d.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Whether `value` is built from exponentials and constants without a sign.
static bool isNeverNegative(Value value) {
  SetVector<Value> parts;
  parts.insert(value);
  for (unsigned next = 0; next < parts.size(); ++next) {
    Value part = parts[next];
    Operation *op = part.getDefiningOp();
    FloatAttr constant;
    if (!op)
      return false;
    if (isa<math::ExpOp>(op) || (matchPattern(part, m_Constant(&constant)) &&
                                 !constant.getValue().isNegative()))
      continue;
    if (isa<arith::AddFOp, arith::MulFOp, arith::DivFOp>(op))
      parts.insert_range(op->getOperands());
    else if (isa<arith::SelectOp>(op))
      parts.insert_range(op->getOperands().drop_front());
    else if (ReduceOp sum = matchSum(op))
      parts.insert(sum.getValue());
    else if (auto online = dyn_cast<OnlineOp>(op);
             online && part != online.getMax())
      parts.insert_range(online.getWeights());
    else
      return false;
  }
  return true;
}

/// The operand in which `value` increases, or null. A `truncf` has none: it
/// makes ties, which go to the lower index.
static Value increasingIn(Value value, Value axis,
                          const KernelRewriter &rewriter) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<math::ExpOp, arith::ExtFOp>(op))
    return op->getOperand(0);
  std::optional<InvariantStep> step = matchInvariantStep(value, axis, rewriter);
  if (step && (step->isAdditive() || isNeverNegative(step->invariant)))
    return step->varying;
  return nullptr;
}

/// A NaN among the invariants makes the whole row NaN, and so one long tie.
static Value keepOrderOfNaNs(const Chain &chain, TopKOp topK,
                             KernelRewriter &rewriter) {
  Value index = topK.getIndex();
  for (Operation *op : chain.ops) {
    std::optional<InvariantStep> step =
        matchInvariantStep(op->getResult(0), topK.getAxis(), rewriter);
    if (!step)
      continue;
    Value isNaN = arith::CmpFOp::create(rewriter, arith::CmpFPredicate::UNO,
                                        step->invariant, step->invariant);
    index = arith::SelectOp::create(rewriter, isNaN, topK.getRank(), index);
  }
  return index;
}

LogicalResult rules::monotone(Operation *op, KernelRewriter &rewriter) {
  auto topK = dyn_cast<TopKOp>(op);
  if (!topK || rewriter.sweepsBefore(topK.getValue(), topK.getAxis()) == 0)
    return failure();
  Value axis = topK.getAxis();

  // Go back as far as it saves sweeps, and no further.
  Chain walked{topK.getValue(), {}};
  Chain best = walked;
  while (Value operand = increasingIn(walked.input, axis, rewriter)) {
    walked.ops.push_back(walked.input.getDefiningOp());
    walked.input = operand;
    if (rewriter.sweepsBefore(operand, axis) <
        rewriter.sweepsBefore(best.input, axis))
      best = walked;
  }
  if (best.ops.empty())
    return rewriter.decline(op, "monotone declined: the value is not known to "
                                "increase with one that needs fewer sweeps");

  auto early = TopKOp::create(rewriter, best.input, axis, topK.getRank());
  topK.getLargest().replaceAllUsesWith(
      best.applyTo(early.getLargest(), rewriter));
  topK.getIndex().replaceAllUsesWith(keepOrderOfNaNs(best, early, rewriter));
  return success();
}
