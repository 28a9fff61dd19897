#include "Support/Outlining.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

// Upstream's `makeRegionIsolatedFromAbove` misses uses in nested regions.
SmallVector<Value> softmax::isolate(Region &region,
                                    function_ref<bool(Operation *)> isCheap) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(region, used);
  OpBuilder builder = OpBuilder::atBlockBegin(&region.front());
  SmallVector<Value> captured;
  IRMapping inside;
  std::function<void(Value)> bringIn = [&](Value value) {
    if (inside.contains(value))
      return;
    if (Operation *op = value.getDefiningOp(); op && isCheap(op)) {
      llvm::for_each(op->getOperands(), bringIn);
      builder.clone(*op, inside);
      return;
    }
    captured.push_back(value);
    inside.map(value, region.addArgument(value.getType(), value.getLoc()));
  };
  llvm::for_each(used, bringIn);
  // A constant may have uses in a thousand other regions, so this looks at the
  // region's operands and not at each value's uses.
  region.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (Value replacement = inside.lookupOrNull(operand.get()))
        operand.set(replacement);
  });
  return captured;
}
