// From the online or blocked form back to the safe form.

#include "KernelRewriter.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_SAFEPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static void writeOut(OnlineOp online) {
  ScalarBuilder builder(online.getLoc(), online);
  Value score = online.getScore(), axis = online.getAxis();
  Value max = builder.reduce(ReduceKind::Max, score, axis);
  Value exp = math::ExpOp::create(
      builder,
      arith::SubFOp::create(builder, score, builder.zeroIfInfinite(max)));

  SmallVector<Value> results{max};
  for (Value weight : online.getWeights()) {
    if (matchPattern(weight, m_OneFloat())) {
      results.push_back(builder.reduce(ReduceKind::Add, exp, axis));
      continue;
    }
    // Under a max of -inf the sum is 0 even if a weight is not finite.
    Value sum = builder.reduce(
        ReduceKind::Add, arith::MulFOp::create(builder, weight, exp), axis);
    results.push_back(
        builder.replaceWhere(builder.isMinusInfinity(max), 0, sum));
  }
  online->replaceAllUsesWith(results);
  online.erase();
}

namespace {
struct Safe : softmax::impl::SafePassBase<Safe> {
  void runOnOperation() override { getOperation()->walk(writeOut); }
};
} // namespace
