#include "Matchers.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::softmax;

/// Repeated squaring would otherwise flatten to exponentially many factors.
static constexpr unsigned kMaxFactors = 16;

SetVector<Value> softmax::sourcesOf(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (unsigned next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp();
        op && isa<KernelOp>(op->getParentOp()))
      sources.insert_range(op->getOperands());
  return sources;
}

ReduceOp softmax::matchSum(Operation *op) {
  auto sum = dyn_cast<ReduceOp>(op);
  bool matches =
      sum && sum.getKind() == ReduceKind::Add && isa<FloatType>(sum.getType());
  return matches ? sum : nullptr;
}

SmallVector<Max> softmax::maximaBehind(Value value) {
  SmallVector<Max> maxima;
  for (Value source : sourcesOf(value)) {
    if (auto reduce = source.getDefiningOp<ReduceOp>();
        reduce && reduce.getKind() == ReduceKind::Max)
      maxima.push_back({source, reduce.getValue(), reduce.getAxis()});
    if (auto online = source.getDefiningOp<OnlineOp>();
        online && source == online.getMax())
      maxima.push_back({source, online.getScore(), online.getAxis()});
    if (auto moments = source.getDefiningOp<MomentsOp>();
        moments && source == moments.getMax())
      maxima.push_back({source, moments.getScore(), moments.getAxis()});
  }
  return maxima;
}

std::optional<InvariantStep>
softmax::matchInvariantStep(Value value, Value axis,
                            const KernelRewriter &rewriter) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                       arith::DivFOp>(op))
    return std::nullopt;
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  if (isa<arith::AddFOp, arith::MulFOp>(op) && !rewriter.varies(lhs, axis))
    std::swap(lhs, rhs);
  if (!rewriter.varies(lhs, axis) || rewriter.varies(rhs, axis))
    return std::nullopt;
  return InvariantStep{op, lhs, rhs};
}

Value Chain::applyTo(Value other, OpBuilder &builder) const {
  IRMapping mapping;
  mapping.map(input, other);
  for (Operation *op : llvm::reverse(ops))
    other = builder.clone(*op, mapping)->getResult(0);
  return other;
}

std::optional<ShiftedExp>
softmax::matchShiftedExp(Value value, Value axis,
                         const KernelRewriter &rewriter, bool allowsScales) {
  auto exp = value.getDefiningOp<math::ExpOp>();
  if (!exp)
    return std::nullopt;
  Chain chain{exp.getOperand(), {exp}};
  SmallVector<Max> maxima;
  while (true) {
    std::optional<InvariantStep> step =
        matchInvariantStep(chain.input, axis, rewriter);
    if (!step || !(step->isAdditive() || allowsScales))
      return std::nullopt;
    chain.input = step->varying;
    chain.ops.push_back(step->op);
    if (step->isAdditive())
      maxima.append(maximaBehind(step->invariant));
    for (const Max &max : maxima)
      if (max.score == chain.input && max.axis == axis)
        return ShiftedExp{chain, max};
  }
}

void Factors::include(Value value, Value axis, unsigned sweeps,
                      const KernelRewriter &rewriter) {
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    Value part = pending.pop_back_val();
    Operation *op = part.getDefiningOp();
    if (!isa_and_present<arith::MulFOp, arith::DivFOp, arith::NegFOp>(op) ||
        !rewriter.varies(part, axis) ||
        rewriter.sweepsBefore(part, axis) < sweeps ||
        factors.size() >= kMaxFactors) {
      factors.push_back({part});
      continue;
    }
    if (isa<arith::MulFOp>(op))
      pending.push_back(op->getOperand(1));
    else if (isa<arith::DivFOp>(op))
      factors.push_back({op->getOperand(1), /*divides=*/true});
    else
      negated = !negated;
    pending.push_back(op->getOperand(0));
  }
}

Value Factors::build(Value start, Type type, ScalarBuilder &builder) const {
  Value result = start;
  for (Factor factor : factors)
    if (!factor.divides)
      result = result ? arith::MulFOp::create(builder, result, factor.value)
                      : factor.value;
  if (!result)
    result = builder.constant(type, 1);
  for (Factor factor : factors)
    if (factor.divides)
      result = arith::DivFOp::create(builder, result, factor.value);
  return negated ? arith::NegFOp::create(builder, result) : result;
}
