#include "softmax/Dialect/Axes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::softmax;

Value softmax::getDefinedAxis(Operation *op) {
  if (isa<SweepOp, StripOp>(op))
    return op->getRegion(0).getArgument(0);
  return isa<RangeOp>(op) ? op->getResult(0) : nullptr;
}

RangeOp softmax::getRange(Value value) {
  while (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (argument.getArgNumber() != 0 ||
        !isa_and_nonnull<SweepOp, StripOp>(owner))
      return nullptr;
    value = owner->getOperand(0);
  }
  return value.getDefiningOp<RangeOp>();
}

/// The values that `use` is passed on to, if its op has a region or ends one.
static Values findPassedTo(OpOperand &use) {
  Operation *op = use.getOwner();
  bool ends = op->hasTrait<OpTrait::IsTerminator>();
  Operation *parent = ends ? op->getParentOp() : op;
  Block &body = parent->getRegion(0).front();
  unsigned count = parent->getNumResults();
  // Results are counted from the back, after any bounds and any axis.
  unsigned fromBack = op->getNumOperands() - use.getOperandNumber();
  if (fromBack > count ||
      (!ends && !isa<AllReduceOp>(op) && use.getOperandNumber() == 0))
    return {};
  Values reached{parent->getResult(count - fromBack)};
  if (body.getNumArguments() > count)
    reached.push_back(body.getArgument(body.getNumArguments() - fromBack));
  if (isa<AllReduceOp>(parent))
    reached.push_back(body.getArgument(count - fromBack));
  return reached;
}

/// The values that vary along `axis` because `use` does.
static Values findReached(OpOperand &use, Value axis) {
  Operation *op = use.getOwner();
  unsigned operand = use.getOperandNumber();
  if (isa<WindowOp, AnyOp, MaybeOp, RangeOp>(op))
    return {};
  if (op->getNumRegions() != 0 || op->hasTrait<OpTrait::IsTerminator>())
    return findPassedTo(use);

  auto reduction = dyn_cast<ReductionOpInterface>(op);
  if (reduction && reduction.getAxis() == axis)
    return {};
  auto dependsOnUse = [&](OpResult result) {
    unsigned number = result.getResultNumber();
    if (reduction)
      return reduction.dependsOn(number, operand);
    unsigned member = operand % op->getNumResults();
    return !isa<MergeOp>(op) || member == 0 || member == number;
  };
  return Values(llvm::make_filter_range(op->getResults(), dependsOnUse));
}

DenseSet<Value> softmax::findVarying(Value axis) {
  DenseSet<Value> varying{axis};
  for (Values pending{axis}; !pending.empty();)
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Values reached = findReached(use, axis);
      // An `execute_region` is one op of each instance, with its own memory.
      // The verifier comes here before it has checked dominance.
      for (Operation *around = use.getOwner()->getParentOp();
           around && around != use.get().getParentRegion()->getParentOp();
           around = around->getParentOp())
        if (isa<scf::ExecuteRegionOp>(around))
          llvm::append_range(reached, around->getResults());
      for (Value value : reached)
        if (varying.insert(value).second)
          pending.push_back(value);
    }
  return varying;
}

Variance::Variance(LaunchOp launch) {
  launch.walk<WalkOrder::PreOrder>([&](Operation *op) {
    Value axis = getDefinedAxis(op);
    if (!axis)
      return;
    order.try_emplace(axis, order.size());
    for (Value value : findVarying(axis))
      axes[value].push_back(axis);
  });
}

ArrayRef<Value> Variance::axesOf(Value value) const {
  auto found = axes.find(value);
  return found == axes.end() ? ArrayRef<Value>() : found->second;
}

Values Variance::axesOf(ValueRange values) const {
  Values all;
  for (Value value : values)
    llvm::append_range(all, axesOf(value));
  llvm::sort(
      all, [&](Value lhs, Value rhs) { return order.at(lhs) < order.at(rhs); });
  all.erase(llvm::unique(all), all.end());
  return all;
}

LogicalResult softmax::verifyIsAxis(Operation *op, Value value,
                                    StringRef role) {
  auto kernel = dyn_cast<KernelOp>(op->getParentOp());
  auto argument = dyn_cast<BlockArgument>(value);
  if (kernel ? argument && argument.getOwner() == kernel.getBody() &&
                   argument.getArgNumber() < kernel.getNumAxes()
             : getRange(value) != nullptr)
    return success();
  InFlightDiagnostic error = op->emitOpError()
                             << "needs "
                             << (kernel ? "one of its kernel's axes"
                                        : "the axis of a kernel or of a range")
                             << " after '" << role << "'";
  error.attachNote(value.getLoc()) << "this value is not an axis";
  return error;
}

/// Whether the op of `use` can act on just one value for all instances.
static bool needsOneValue(OpOperand &use, Value axis) {
  Operation *op = use.getOwner();
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return use.getOperandNumber() < loop.getNumControlOperands();
  if (isa<YieldOp>(op))
    return op->getBlock() == axis.getParentBlock() && isa<BlockArgument>(axis);
  return isa<RangeOp, scf::IfOp>(op);
}

LogicalResult softmax::verifyUsesOfAxis(Value axis) {
  for (Value value : findVarying(axis))
    for (OpOperand &use : value.getUses()) {
      if (!needsOneValue(use, axis))
        continue;
      InFlightDiagnostic error =
          use.getOwner()->emitOpError()
          << "needs an operand that does not vary along an axis";
      error.attachNote(axis.getLoc()) << "it varies along this one";
      return error;
    }
  return success();
}
