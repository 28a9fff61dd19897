// Peak: max (s - r) = max s - r, for an invariant r that is at least max s. So
// a softmax of scores that had their max subtracted needs no second max.

#include "Matchers.h"
#include "Rules.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

/// Whether `bound` is `max`, or a maximum of that and other values.
static bool isAtLeastMax(Value bound, Value max) {
  SetVector<Value> smaller;
  smaller.insert(bound);
  for (unsigned next = 0; next < smaller.size(); ++next)
    if (auto larger = smaller[next].getDefiningOp<arith::MaximumFOp>())
      smaller.insert_range(larger->getOperands());
  return smaller.contains(max);
}

LogicalResult rules::peak(Operation *op, KernelRewriter &rewriter) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce || reduce.getKind() != ReduceKind::Max)
    return failure();
  auto shifted = reduce.getValue().getDefiningOp<arith::SubFOp>();
  Value axis = reduce.getAxis();
  if (!shifted || rewriter.varies(shifted.getRhs(), axis))
    return failure();
  for (const Max &max : maximaBehind(shifted.getRhs())) {
    // Under a smaller r of -inf, a masked score alone would give a NaN.
    if (max.score != shifted.getLhs() || max.axis != axis ||
        !isAtLeastMax(shifted.getRhs(), max.result))
      continue;
    Value isEmpty = arith::CmpIOp::create(
        rewriter, arith::CmpIPredicate::eq, rewriter.extentOf(axis),
        arith::ConstantIndexOp::create(rewriter, 0));
    reduce.replaceAllUsesWith(rewriter.replaceWhere(
        isEmpty, -INFINITY,
        arith::SubFOp::create(rewriter, max.result, shifted.getRhs())));
    return success();
  }
  return failure();
}
