// `cf.assert` ends the process, which a library must not.

#include "Steps.h"
#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

static void convertAssertion(cf::AssertOp assertion) {
  ImplicitLocOpBuilder builder(assertion.getLoc(), assertion);
  std::string message = assertion.getMsg().str();
  SmallVector<Value, 2> sizes;
  if (auto comparison = assertion.getArg().getDefiningOp<arith::CmpIOp>()) {
    message += " ({0} and {1})";
    for (Value size : comparison->getOperands())
      sizes.push_back(getValueOrCreateCastToIndexLike(
          builder, builder.getLoc(), builder.getIndexType(), size));
  } else {
    sizes.assign(2, arith::ConstantIndexOp::create(builder, 0));
  }
  RequireOp::create(builder, assertion.getArg(), message, sizes[0], sizes[1]);
}

void softmax::convertAssertions(ModuleOp module) {
  module.walk([](cf::AssertOp assertion) {
    if (!matchPattern(assertion.getArg(), m_One())) {
      if (assertion->getParentOfType<linalg::LinalgOp>())
        return;
      convertAssertion(assertion);
    }
    assertion.erase();
  });
}

LogicalResult softmax::removeAssertions(linalg::LinalgOp op) {
  auto assertions = llvm::to_vector(op.getBlock()->getOps<cf::AssertOp>());
  if (assertions.empty())
    return success();
  if (op.getBlock()->getOps<tensor::ExtractOp>().empty())
    return assertions.front().emitOpError(
        "is not supported on a tensor's elements, unless it guards an index");
  for (cf::AssertOp assertion : assertions)
    assertion.erase();
  return success();
}
