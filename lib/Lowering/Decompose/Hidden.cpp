#include "Decompose/Hidden.h"

#include "Support/Combine.h"
#include "Support/Slices.h"
#include "softmax/Dialect/Masks.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

Value softmax::buildTiledSum(CodeBuilder &b, Value lhs, Value rhs, Value axis,
                             function_ref<Value()> buildWhere) {
  Value sum = ContractOp::create(b, lhs, rhs, axis, Value());
  return b.choose(
      AnyOp::create(b, b.isNaN(sum)),
      [&]() -> Value {
        return ContractOp::create(b, lhs, rhs, axis, buildWhere());
      },
      [&] { return sum; });
}

OpOperand *softmax::findMaskableFactor(ContractOp contract,
                                       const Variance &variance) {
  if (!contract.getWhere() || !isTiledProduct(contract, variance))
    return nullptr;
  for (OpOperand &factor : contract->getOpOperands().take_front(2))
    if (factor.get().getDefiningOp() &&
        factor.get().getParentBlock() == contract->getBlock() &&
        llvm::any_of(variance.axesOf(factor.get()), isQueries) &&
        variance.axesOf(ValueRange{factor.get(), contract.getWhere()}).size() ==
            variance.axesOf(factor.get()).size())
      return &factor;
  return nullptr;
}

/// A hidden factor becomes -0, which adding 0 keeps every other from being. So
/// the mask need not be stored beside it.
void softmax::maskFactor(OpOperand &factor) {
  auto contract = cast<ContractOp>(factor.getOwner());
  Value value = factor.get(), where = contract.getWhere();
  CodeBuilder b(contract);
  // It stays in the loop that computes it, whatever stands between.
  Operation *last = value.getDefiningOp();
  if (where.getDefiningOp() &&
      DominanceInfo().properlyDominates(value, where.getDefiningOp()))
    last = where.getDefiningOp();
  b.setInsertionPointAfter(last);
  Type type = value.getType();
  Value hidden = b.real(-0.0, type);
  Value marked = b.select(where, b.add(value, b.real(0, type)), hidden);
  factor.set(marked);
  b.setInsertionPoint(contract);
  contract.replaceAllUsesWith(buildTiledSum(
      b, contract.getLhs(), contract.getRhs(), contract.getAxis(), [&] {
        Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
        return b.negate(
            b.equal(b.bitcast(marked, bits), b.bitcast(hidden, bits)));
      }));
  contract.erase();
}

/// A condition that follows from `condition`, or with `holds` off from its
/// negation, and needs no reduction. Null stands for true.
static Value weaken(CodeBuilder &b, Value condition, bool holds,
                    const DenseSet<Value> &varying) {
  Operation *op = condition.getDefiningOp();
  if (isa_and_nonnull<arith::XOrIOp>(op) &&
      matchPattern(op->getOperand(1), m_One()))
    return weaken(b, op->getOperand(0), !holds, varying);
  if (!isa_and_nonnull<arith::AndIOp, arith::OrIOp>(op)) {
    if (waitsForReduction(condition))
      return nullptr;
    return holds ? condition : b.negate(condition);
  }
  // What is the same for all blocks, such as that a row is empty, is rare.
  bool needsBoth = isa<arith::AndIOp>(op) == holds;
  Values sides = llvm::map_to_vector<4>(op->getOperands(), [&](Value side) {
    return needsBoth && !varying.contains(side)
               ? nullptr
               : weaken(b, side, holds, varying);
  });
  if (needsBoth)
    return b.both(sides[0], sides[1]);
  return sides[0] && sides[1] ? b.either(sides[0], sides[1]) : nullptr;
}

/// Outside of which `term` is 0, or null.
static Value getCondition(Value term) {
  // Elsewhere each `online` has a test of its own.
  if (auto online = term.getDefiningOp<OnlineOp>();
      online && getTiling(online.getAxis()).isFragments()) {
    CodeBuilder b(online);
    return buildIsSeen(b, online.getScore(), online->hasAttr(OnlineOp::kHides));
  }
  if (auto contract = term.getDefiningOp<ContractOp>())
    return contract.getWhere();
  if (auto sum = term.getDefiningOp<ReduceOp>();
      sum && sum.getKind() == ReduceKind::Add)
    term = sum.getValue();
  auto select = term.getDefiningOp<arith::SelectOp>();
  return select && matchPattern(select.getFalseValue(), m_AnyZeroFloat())
             ? select.getCondition()
             : nullptr;
}

MaybeOp softmax::askWhetherBlockAdds(SweepOp sweep) {
  SetVector<Value> conditions;
  for (ReductionOpInterface sum : listYieldedReductions(sweep))
    conditions.insert(getCondition(sum->getResult(0)));
  for (Operation &op : *sweep.getBody())
    if (auto store = dyn_cast<StoreOp>(op); store && store.getAdds())
      conditions.insert(getCondition(store.getValue()));
    else if (!isa<YieldOp, AllReduceOp>(op) && !wouldOpBeTriviallyDead(&op))
      return nullptr;
  if (conditions.empty() || conditions.contains(nullptr))
    return nullptr;
  CodeBuilder b(sweep.getBody()->getTerminator());
  DenseSet<Value> varying = findVarying(sweep.getAxis());
  Value any;
  for (Value condition : conditions) {
    Value weaker = weaken(b, condition, /*holds=*/true, varying);
    if (!weaker || !varying.contains(condition))
      return nullptr;
    any = any ? b.either(any, weaker) : weaker;
  }
  return MaybeOp::create(b, any);
}

void softmax::guardBlock(MaybeOp test) {
  Block *body = test->getBlock();
  SmallVector<Operation *> asked =
      findSlice(test.getOperation(),
                [&](Value value) { return value.getParentBlock() == body; });
  auto guarded = llvm::filter_to_vector(
      llvm::make_pointer_range(body->without_terminator()), [&](Operation *op) {
        return !isa<WindowOp>(op) && !llvm::is_contained(asked, op);
      });
  Operation *end = body->getTerminator();
  CodeBuilder b(end);
  end->setOperands(
      b.update(test, Values(body->getArguments().drop_front()), [&] {
        for (Operation *op : guarded)
          op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
        return Values(end->getOperands());
      }));
}
