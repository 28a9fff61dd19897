#include "Overflow.h"

#include "softmax/Dialect/Reshapes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Nothing is known of a value that lies deeper.
static constexpr int kMostSteps = 12;

/// The op that computes `value`, in this kernel or an earlier one.
static Operation *findSource(Value value) {
  while (true) {
    auto element = dyn_cast<BlockArgument>(value);
    auto kernel = element
                      ? dyn_cast<KernelOp>(element.getOwner()->getParentOp())
                      : nullptr;
    Operation *op = value.getDefiningOp();
    if (kernel && element.getArgNumber() >= kernel.getNumAxes())
      value = lookThroughReshapes(
          kernel.getInputs()[element.getArgNumber() - kernel.getNumAxes()]);
    else if (auto producer = dyn_cast_if_present<KernelOp>(op))
      value = producer.getYielded()[cast<OpResult>(value).getResultNumber()];
    else if (isa_and_present<arith::ExtFOp, arith::TruncFOp, DetachOp>(op))
      value = op->getOperand(0);
    else
      return op;
  }
}

/// Whether `value` is a max, or a logsumexp, perhaps scaled.
static bool isFromMax(Value value, int steps) {
  Operation *op = findSource(value);
  if (auto reduce = dyn_cast_if_present<ReduceOp>(op))
    return reduce.getKind() == ReduceKind::Max;
  return isa_and_present<OnlineOp, MomentsOp>(op) ||
         (isa_and_present<arith::AddFOp, arith::MulFOp, arith::DivFOp,
                          arith::MaximumFOp, arith::MaxNumFOp, arith::SelectOp>(
              op) &&
          steps > 0 && llvm::any_of(op->getOperands(), [&](Value operand) {
            return isFromMax(operand, steps - 1);
          }));
}

/// `v >= c ? c : v`, or with `fromBelow` its mirror image.
static bool isClamp(arith::SelectOp op, bool fromBelow) {
  using Predicate = arith::CmpFPredicate;
  auto test = op.getCondition().getDefiningOp<arith::CmpFOp>();
  return test && test.getLhs() == op.getFalseValue() &&
         test.getRhs() == op.getTrueValue() &&
         (fromBelow ? llvm::is_contained({Predicate::OLT, Predicate::OLE},
                                         test.getPredicate())
                    : llvm::is_contained({Predicate::OGT, Predicate::OGE},
                                         test.getPredicate()));
}

/// Whether it shows that `value`, or with `negated` its negative, cannot be
/// large.
static bool isBounded(Value value, bool negated, int steps) {
  Operation *op = findSource(value);
  if (!op || steps == 0)
    return false;
  auto holds = [&](unsigned operand, bool flips = false) {
    return isBounded(op->getOperand(operand), negated != flips, steps - 1);
  };
  if (isa<arith::ConstantOp, math::TanhOp, math::SinOp, math::CosOp,
          math::ErfOp>(op) ||
      isa<math::LogOp, math::Log2Op, math::Log1pOp>(op))
    return true;
  if (isa<math::AbsFOp, math::SqrtOp, math::ExpOp>(op) ||
      (isa<arith::MulFOp>(op) && llvm::all_equal(op->getOperands())))
    return negated;
  if (isa<arith::NegFOp>(op))
    return holds(0, true) || (!negated && isFromMax(op->getOperand(0), steps));
  if (isa<arith::SubFOp>(op))
    return (!negated && isFromMax(op->getOperand(1), steps)) ||
           (holds(0) && holds(1, true));
  if (isa<arith::AddFOp>(op))
    return holds(0) && holds(1);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return holds(1) && (holds(2) || isClamp(select, negated));
  if (isa<arith::MinimumFOp, arith::MaximumFOp>(op))
    return isa<arith::MinimumFOp>(op) != negated ? holds(0) || holds(1)
                                                 : holds(0) && holds(1);
  if (isa<PickOp, TopKOp>(op) || (isa<ReduceOp>(op) && !isFromMax(value, 0)))
    return holds(0);
  if (!isa<arith::MulFOp, arith::DivFOp>(op))
    return false;
  // A scale that is not a constant is taken to be positive.
  unsigned scaled =
      isa<arith::MulFOp>(op) && matchPattern(op->getOperand(0), m_Constant())
          ? 1
          : 0;
  if (APFloat scale(0.0);
      matchPattern(op->getOperand(1 - scaled), m_ConstantFloat(&scale)))
    return holds(scaled, scale.isNegative());
  return holds(0) || (isa<arith::MulFOp>(op) && holds(1));
}

/// The values that grow with the operand `use`, in its kernel or a later one.
static SmallVector<Value> findGrowing(OpOperand &use) {
  Operation *op = use.getOwner();
  unsigned number = use.getOperandNumber();
  if (isa<YieldOp>(op) && op->getParentOp()->getNumResults() != 0)
    return {op->getParentOp()->getResult(number)};
  if (auto kernel = dyn_cast<KernelOp>(op)) {
    unsigned input = number - (op->getNumOperands() - kernel.getNumBuffers());
    return input < kernel.getInputs().size()
               ? SmallVector<Value>{kernel.getElement(input)}
               : SmallVector<Value>();
  }
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
          arith::SelectOp, arith::ExtFOp, arith::TruncFOp,
          tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op) ||
      (isa<arith::DivFOp>(op) && number == 0))
    return {op->getResult(0)};
  return {};
}

void softmax::warnOfOverflow(KernelOp kernel, DenseSet<Operation *> &warned) {
  SetVector<Value> large;
  for (Operation &op : *kernel.getBody())
    if (isa<math::ExpOp, math::Exp2Op>(op) &&
        !isBounded(op.getOperand(0), /*negated=*/false, kMostSteps))
      large.insert(op.getResult(0));
  for (size_t next = 0; next < large.size(); ++next) {
    for (OpOperand &use : large[next].getUses()) {
      large.insert_range(findGrowing(use));
      auto sum = dyn_cast<ReduceOp>(use.getOwner());
      // A sum that is only clamped or compared may be infinite.
      if (sum && sum.getKind() == ReduceKind::Add &&
          !llvm::all_of(sum->getUsers(),
                        llvm::IsaPred<arith::MinimumFOp, arith::CmpFOp>) &&
          warned.insert(sum).second)
        emitWarning(sum.getLoc(), "shift declined: this sum of exponentials "
                                  "may overflow; subtract a max first");
    }
  }
}
