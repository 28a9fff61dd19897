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

static void guard(tensor::ExtractOp extract) {
  ImplicitLocOpBuilder builder(extract.getLoc(), extract);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value valid = arith::ConstantOp::create(builder, builder.getBoolAttr(true));
  for (auto [dim, index] : llvm::enumerate(extract.getIndicesMutable())) {
    Value inRange = arith::CmpIOp::create(
        builder, arith::CmpIPredicate::ult, index.get(),
        builder.createOrFold<tensor::DimOp>(extract.getTensor(), dim));
    valid = arith::AndIOp::create(builder, valid, inRange);
    index.set(arith::SelectOp::create(builder, inRange, index.get(), zero));
  }
  builder.setInsertionPointAfter(extract);
  Type type = extract.getType();
  Value missing = arith::ConstantOp::create(
      builder, isa<FloatType>(type) ? builder.getFloatAttr(type, NAN)
                                    : builder.getZeroAttr(type));
  auto select = arith::SelectOp::create(builder, valid, extract, missing);
  extract.getResult().replaceAllUsesExcept(select, select);
}

LogicalResult softmax::removeAssertions(linalg::LinalgOp op) {
  auto assertions = llvm::to_vector(op.getBlock()->getOps<cf::AssertOp>());
  auto extracts = llvm::to_vector(op.getBlock()->getOps<tensor::ExtractOp>());
  if (assertions.empty())
    return success();
  if (extracts.empty())
    return assertions.front().emitOpError(
        "is not supported on a tensor's elements, unless it guards an index");
  llvm::for_each(extracts, guard);
  for (cf::AssertOp assertion : assertions)
    assertion.erase();
  return success();
}
