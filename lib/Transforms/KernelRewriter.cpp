#include "KernelRewriter.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value ScalarBuilder::constant(Type type, double value) {
  return arith::ConstantOp::create(*this, getFloatAttr(type, value));
}

Value ScalarBuilder::convert(Value value, Type type) {
  if (value.getType() == type)
    return value;
  unsigned from = value.getType().getIntOrFloatBitWidth();
  if (from < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(*this, type, value);
  // f16 and bf16 meet in f32.
  if (from == type.getIntOrFloatBitWidth())
    value = arith::ExtFOp::create(*this, getF32Type(), value);
  return arith::TruncFOp::create(*this, type, value);
}

Value ScalarBuilder::reduce(ReduceKind kind, Value value, Value axis) {
  return ReduceOp::create(*this, kind, value, axis);
}

Value ScalarBuilder::isMinusInfinity(Value value) {
  return arith::CmpFOp::create(*this, arith::CmpFPredicate::OEQ, value,
                               constant(value.getType(), -kInfinity));
}

Value ScalarBuilder::replaceWhere(Value condition, double replacement,
                                  Value value) {
  return arith::SelectOp::create(*this, condition,
                                 constant(value.getType(), replacement), value);
}

Value ScalarBuilder::zeroIfInfinite(Value max) {
  Value magnitude = math::AbsFOp::create(*this, max);
  Value infinite =
      arith::CmpFOp::create(*this, arith::CmpFPredicate::OEQ, magnitude,
                            constant(max.getType(), kInfinity));
  return replaceWhere(infinite, 0, max);
}

KernelRewriter::KernelRewriter(KernelOp kernel)
    : ScalarBuilder(kernel.getLoc(), kernel.getBody()->getTerminator()),
      kernel(kernel), analysis(kernel) {}

/// Whether `use` is what `select(extent == 0, ...)` gives for other extents.
static bool isGuarded(OpOperand &use, Value extent) {
  auto select = dyn_cast<arith::SelectOp>(use.getOwner());
  if (!select || &use != &select.getFalseValueMutable())
    return false;
  auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
  return test && test.getPredicate() == arith::CmpIPredicate::eq &&
         test.getLhs() == extent && matchPattern(test.getRhs(), m_Zero());
}

bool KernelRewriter::showsWhenEmpty(ReduceOp sum) {
  Value axis = sum.getAxis();
  if (getConstantIntValue(extentOf(axis)).value_or(0) > 0)
    return false;
  SetVector<Value> reached;
  reached.insert(sum);
  for (unsigned next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : reached[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<YieldOp>(user) && !kernel.getOutputMap(use.getOperandNumber())
                                     .isFunctionOfDim(positionOf(axis)))
        return true;
      auto collective = dyn_cast<CollectiveOpInterface>(user);
      if (!(collective && collective.getAxis() == axis) &&
          !isGuarded(use, extentOf(axis)))
        reached.insert_range(user->getResults());
    }
  }
  return false;
}

void KernelRewriter::replaceSum(ReduceOp sum, Value replacement) {
  if (showsWhenEmpty(sum)) {
    Value empty = arith::CmpIOp::create(
        *this, arith::CmpIPredicate::eq, extentOf(sum.getAxis()),
        arith::ConstantIndexOp::create(*this, 0));
    replacement = replaceWhere(empty, 0, replacement);
  }
  sum.replaceAllUsesWith(replacement);
}

void KernelRewriter::tidy() {
  Block *body = kernel.getBody();
  sortTopologically(body);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  IRRewriter rewriter(getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, kernel);
  analysis = AxisAnalysis(kernel);
  setInsertionPoint(body->getTerminator());
}

bool KernelRewriter::applyFirstMatch(ArrayRef<Rule> rules) {
  refusals.clear();
  // A rule that fails may leave dead ops behind, which no rule should see.
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(kernel.getBody()->without_terminator()));
  for (Rule rule : rules) {
    for (Operation *op : ops) {
      setLoc(op->getLoc());
      if (succeeded(rule(op, *this)))
        return true;
    }
  }
  return false;
}

bool KernelRewriter::applyRules(ArrayRef<Rule> rules) {
  bool changed = false;
  for (tidy(); applyFirstMatch(rules); tidy())
    changed = true;
  tidy();
  return changed;
}

LogicalResult KernelRewriter::decline(Operation *op, const Twine &reason) {
  refusals.push_back({op->getLoc(), reason.str()});
  return failure();
}

void KernelRewriter::reportRefusals() const {
  for (const Refusal &refusal : refusals)
    mlir::emitRemark(refusal.location, refusal.reason);
}

SetVector<Operation *> softmax::getSliceInBlock(Operation *op) {
  SetVector<Operation *> slice;
  slice.insert(op);
  for (size_t next = 0; next < slice.size(); ++next)
    for (Value operand : slice[next]->getOperands())
      if (operand.getDefiningOp() && operand.getParentBlock() == op->getBlock())
        slice.insert(operand.getDefiningOp());
  return slice;
}

bool softmax::isNarrowTerm(arith::MulFOp product) {
  if (!product.getType().isF16() && !product.getType().isBF16())
    return false;
  Operation *user = product;
  do
    user = user->hasOneUse() ? *user->user_begin() : nullptr;
  while (isa_and_nonnull<arith::ExtFOp, arith::SelectOp>(user));
  auto sum = dyn_cast_or_null<ReduceOp>(user);
  return sum && sum.getKind() == ReduceKind::Add;
}
