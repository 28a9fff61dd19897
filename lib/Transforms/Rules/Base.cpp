// Base: exp2(t) = exp(t * log 2), where a max is subtracted in t. The product
// is rounded only after the subtraction, so large scores lose nothing.

#include "Matchers.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::softmax;

LogicalResult rules::base(Operation *op, KernelRewriter &rewriter) {
  auto exp2 = dyn_cast<math::Exp2Op>(op);
  if (!exp2 || maximaBehind(exp2.getOperand()).empty())
    return failure();
  Value scaled = arith::MulFOp::create(
      rewriter, exp2.getOperand(),
      rewriter.constant(exp2.getType(), llvm::numbers::ln2));
  op->replaceAllUsesWith(math::ExpOp::create(rewriter, scaled));
  return success();
}
