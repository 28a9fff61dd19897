#include "Support/Products.h"

using namespace mlir;
using namespace mlir::softmax;

bool softmax::isTiledProduct(ContractOp contract, const Variance &variance) {
  size_t both = variance.axesOf(contract->getOperands().take_front(2)).size();
  return getTiling(contract.getAxis()).products &&
         variance.axesOf(contract.getLhs()).size() < both &&
         variance.axesOf(contract.getRhs()).size() < both;
}

Value softmax::findLaneAxis(ContractOp contract, const Variance &variance) {
  Value found;
  for (Value axis : variance.axesOf(contract.getResult()))
    if (getTiling(axis).lanes > 1 && (!found || getTiling(found).block != 0))
      found = axis;
  return found;
}

void softmax::enterStrip(CodeBuilder &b, Value axis, IRMapping &copies,
                         int64_t lanes, int64_t count, bool masked) {
  auto strip = StripOp::create(b, TypeRange(), axis, lanes, count, masked);
  copies.map(axis, strip.getAxis());
  b.setInsertionPointToEnd(strip.getBody());
  b.setInsertionPoint(YieldOp::create(b));
}

void softmax::readFactorFrom(ContractOp contract, Value factor,
                             const Stash &stash) {
  CodeBuilder b(contract);
  Value loaded = stash.load(b);
  factor.replaceUsesWithIf(loaded, [&](OpOperand &use) {
    Operation *user =
        contract->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && !user->isBeforeInBlock(contract);
  });
}
