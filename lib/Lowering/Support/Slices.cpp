#include "Support/Slices.h"

#include "Support/StridedView.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::softmax;

Values softmax::getInputs(Operation *op) {
  Values inputs(op->getOperands());
  if (op->getNumRegions() != 0)
    visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
      inputs.push_back(use->get());
    });
  return inputs;
}

/// For ops that both dominate a third, so one's block holds the other's.
static bool comesFirst(Operation *lhs, Operation *rhs) {
  if (Operation *around = lhs->getBlock()->findAncestorOpInBlock(*rhs))
    return lhs != around && lhs->isBeforeInBlock(around);
  return lhs->getBlock() != rhs->getBlock() &&
         rhs->getBlock()->findAncestorOpInBlock(*lhs)->isBeforeInBlock(rhs);
}

SmallVector<Operation *> softmax::findSlice(ArrayRef<Operation *> roots,
                                            function_ref<bool(Value)> follows) {
  SetVector<Operation *> found(llvm::from_range, roots);
  for (size_t next = 0; next < found.size(); ++next)
    for (Value input : getInputs(found[next]))
      if (input.getDefiningOp() && follows(input))
        found.insert(input.getDefiningOp());
  SmallVector<Operation *> slice(found.takeVector());
  llvm::sort(slice, comesFirst);
  return slice;
}

Operation *softmax::cloneSlice(OpBuilder &b, Operation *root, IRMapping &copies,
                               function_ref<bool(Value)> follows) {
  Operation *copy = nullptr;
  for (Operation *op : findSlice(root, [&](Value value) {
         return !copies.contains(value) && follows(value);
       }))
    copy = b.clone(*op, copies);
  return copy;
}

void softmax::sinkInto(scf::IfOp branch,
                       function_ref<bool(Operation *)> mayMove) {
  auto isInside = [&](Operation *user) {
    return branch.getThenRegion().isAncestor(user->getParentRegion());
  };
  bool passedWrite = false;
  for (Operation *op = branch->getPrevNode(); op;) {
    Operation *previous = op->getPrevNode();
    bool writes = !wouldOpBeTriviallyDead(op);
    bool isFree = isMemoryEffectFree(op) ||
                  (writes ? mayMove && mayMove(op) : !passedWrite);
    if (isFree && !isa<RangeOp, WindowOp>(op) &&
        llvm::all_of(op->getUsers(), isInside))
      op->moveBefore(&branch.thenBlock()->front());
    else
      passedWrite |= writes;
    op = previous;
  }
}

bool softmax::stepsWith(Value index, Value axis, const Variance &variance) {
  Operation *op = index.getDefiningOp();
  if (index == axis ||
      (isa_and_nonnull<SlotOp>(op) && op->getOperand(0) == axis))
    return true;
  auto leads = [&](unsigned operand) {
    return !variance.varies(op->getOperand(1 - operand), axis) &&
           stepsWith(op->getOperand(operand), axis, variance);
  };
  return isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
         (leads(0) || (isa<arith::AddIOp>(op) && leads(1)));
}

bool softmax::isContiguous(AccessOpInterface access, Value axis,
                           const Variance &variance) {
  bool found = false;
  for (auto [dim, index] : llvm::enumerate(access.getIndices())) {
    if (!variance.varies(index, axis))
      continue;
    if (found || !hasUnitStride(access.getBuffer(), dim) ||
        !stepsWith(index, axis, variance))
      return false;
    found = true;
  }
  return found;
}

bool softmax::isCostly(Value value, Value axis, const Variance &variance) {
  // In simple instructions. A function, a division, a sum or a load lane by
  // lane counts as this many.
  constexpr int64_t kCostly = 3;
  auto varies = [&](Value each) { return variance.varies(each, axis); };
  auto isGathered = [&](LoadOp load) {
    return llvm::any_of(variance.axesOf(load.getResult()), [&](Value along) {
      return getTiling(along).lanes > 1 && !isContiguous(load, along, variance);
    });
  };
  if (!value.getDefiningOp() || !varies(value))
    return false;
  int64_t cost = 0;
  for (Operation *op : findSlice(value.getDefiningOp(), varies)) {
    if (auto load = dyn_cast<LoadOp>(op))
      cost += isGathered(load) ? kCostly : 0;
    else if (isa<math::MathDialect>(op->getDialect()) ||
             isa<arith::DivFOp, DecayOp, SweepOp, ReductionOpInterface>(op))
      cost += kCostly;
    else if (!op->getResult(0).getType().isIndex())
      ++cost;
  }
  return cost >= kCostly;
}
