#include "SafeForm.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

static void addMoments(MomentsOp op, Value exp,
                       SmallVectorImpl<Value> &results) {
  CodeBuilder b(op);
  auto reduce = [&](ReduceKind kind, Value value) -> Value {
    return ReduceOp::create(b, kind, value, op.getAxis());
  };
  Value zero = b.real(0, exp.getType());
  Value counts =
      op.getHides() ? b.compare(arith::CmpFPredicate::UNE, exp, zero) : Value();
  auto sumOf = [&](Value value) {
    return reduce(ReduceKind::Add, b.select(counts, b.mul(value, exp), zero));
  };
  Value mass = results.emplace_back(reduce(ReduceKind::Add, exp));
  for (const Moment &moment : op.getMoments()) {
    Value term = moment.value;
    if (moment.hasCentre()) {
      Value centre = moment.hasSquare()
                         ? b.binary<arith::DivFOp>(sumOf(term), mass)
                         : reduce(ReduceKind::Max, term);
      results.push_back(DetachOp::create(b, zeroUnlessFinite(b, centre)));
      term = b.sub(term, results.back());
    }
    results.push_back(sumOf(term));
    if (moment.hasSquare())
      results.push_back(sumOf(b.mul(term, term)));
  }
  if (op.getRate())
    results.push_back(op.getRate());
}

SmallVector<Value>
softmax::buildSafeForm(Operation *op,
                       function_ref<Value(ScalarBuilder &, Value)> getShift) {
  ScalarBuilder b(op->getLoc(), op);
  auto moments = dyn_cast<MomentsOp>(op);
  Value score = op->getOperand(0),
        axis = cast<CollectiveOpInterface>(op).getAxis();
  SmallVector<Value> results{b.reduce(ReduceKind::Max, score, axis)};
  Value exponent =
      arith::SubFOp::create(b, score, getShift(b, results.front()));
  if (moments && moments.getRate())
    exponent = arith::MulFOp::create(b, exponent, moments.getRate());
  Value exp = math::ExpOp::create(b, exponent);
  if (Attribute rounding = op->getAttr(OnlineOp::kRounds))
    exp.getDefiningOp()->setAttr(OnlineOp::kRounds, rounding);
  if (moments) {
    addMoments(moments, exp, results);
    return results;
  }
  for (Value weight : cast<OnlineOp>(op).getWeights()) {
    Value term = matchPattern(weight, m_OneFloat())
                     ? exp
                     : arith::MulFOp::create(b, weight, exp);
    results.push_back(b.reduce(ReduceKind::Add, term, axis));
  }
  return results;
}
