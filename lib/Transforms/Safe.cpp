// From the online or blocked form back to the safe form.

#include "SafeForm.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_SAFEPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static void writeOut(Operation *op) {
  if (!isa<OnlineOp, MomentsOp>(op))
    return;
  SmallVector<Value> results =
      buildSafeForm(op, [](ScalarBuilder &builder, Value max) {
        return builder.zeroIfInfinite(max);
      });
  // Under a max of -inf the sum is 0 even if a weight is not finite.
  ScalarBuilder builder(op->getLoc(), op);
  if (auto online = dyn_cast<OnlineOp>(op))
    for (auto [weight, sum] :
         llvm::zip(online.getWeights(), llvm::drop_begin(results)))
      if (!matchPattern(weight, m_OneFloat()))
        sum = builder.replaceWhere(builder.isMinusInfinity(results.front()), 0,
                                   sum);
  op->replaceAllUsesWith(results);
  op->erase();
}

namespace {
struct Safe : softmax::impl::SafePassBase<Safe> {
  void runOnOperation() override { getOperation()->walk(writeOut); }
};
} // namespace
