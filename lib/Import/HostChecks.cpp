#include "HostChecks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"

using namespace mlir;
using namespace mlir::softmax;

static bool isOutermost(Value value) {
  return isa<func::FuncOp>(value.getParentRegion()->getParentOp());
}

/// Adds the ops that compute `needed` from sizes, scalar arguments and loop
/// counters to `ops`, or fails if it takes anything else.
static LogicalResult collect(SetVector<Value> needed,
                             DenseSet<Operation *> &ops) {
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    Operation *op = value.getDefiningOp();
    if (isa<ShapedType>(value.getType()))
      return failure();
    if (!op) {
      if (!isOutermost(value) && !scf::getForInductionVarOwner(value))
        return failure();
      continue;
    }
    if (op->getNumRegions() != 0 || !isMemoryEffectFree(op))
      return failure();
    ops.insert(op);
    auto dim = dyn_cast<ShapedDimOpInterface>(op);
    needed.insert_range(op->getOperands().drop_front(
        dim && isOutermost(dim.getShapedValue()) ? 1 : 0));
  }
  return success();
}

/// Copies `op` with no results, and of its ops only those in `kept`.
static void copyKept(Operation &op, const DenseSet<Operation *> &kept,
                     OpBuilder &builder, IRMapping &values) {
  Operation *copy;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    auto empty = scf::ForOp::create(
        builder, op.getLoc(), values.lookupOrDefault(loop.getLowerBound()),
        values.lookupOrDefault(loop.getUpperBound()),
        values.lookupOrDefault(loop.getStep()));
    empty.setUnsignedCmp(loop.getUnsignedCmp());
    values.map(loop.getInductionVar(), empty.getInductionVar());
    copy = empty;
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    copy = scf::IfOp::create(builder, op.getLoc(),
                             values.lookupOrDefault(branch.getCondition()),
                             /*withElseRegion=*/true);
  } else {
    builder.clone(op, values);
    return;
  }
  for (auto [from, to] : llvm::zip(op.getRegions(), copy->getRegions())) {
    OpBuilder inner = OpBuilder::atBlockTerminator(&to.front());
    for (Operation &each : from.getOps())
      if (kept.contains(&each))
        copyKept(each, kept, inner, values);
  }
}

LogicalResult softmax::moveToHost(RequireOp check) {
  SetVector<Value> needed(llvm::from_range, check->getOperands());
  DenseSet<Operation *> kept{check};
  Operation *outermost = check;
  while (!isa<func::FuncOp>(outermost->getParentOp())) {
    outermost = outermost->getParentOp();
    if (!isa<scf::ForOp, scf::IfOp>(outermost))
      return failure();
    // The bounds and the step, or the condition.
    needed.insert_range(outermost->getOperands().take_front(3));
    kept.insert(outermost);
  }
  if (failed(collect(needed, kept)))
    return failure();
  if (outermost != check) {
    OpBuilder builder(outermost);
    IRMapping values;
    copyKept(*outermost, kept, builder, values);
    check.erase();
  }
  return success();
}
