#include "Vectorize/LaneComparison.h"

using namespace mlir;
using namespace mlir::softmax;

using Predicate = arith::CmpIPredicate;

static std::optional<Predicate> makeSigned(Predicate predicate) {
  switch (predicate) {
  case Predicate::ult:
    return Predicate::slt;
  case Predicate::ule:
    return Predicate::sle;
  case Predicate::ugt:
    return Predicate::sgt;
  case Predicate::uge:
    return Predicate::sge;
  default:
    return std::nullopt;
  }
}

std::optional<LaneComparison>
LaneComparison::match(arith::CmpIOp op, Value axis, const Variance &variance) {
  auto findSide = [&](Operation *binary) -> std::optional<unsigned> {
    bool onLeft = variance.varies(binary->getOperand(0), axis);
    if (onLeft == variance.varies(binary->getOperand(1), axis))
      return std::nullopt;
    return onLeft ? 0 : 1;
  };
  std::optional<unsigned> side = findSide(op);
  if (!side)
    return std::nullopt;
  LaneComparison found;
  found.side = *side;
  found.predicate = op.getPredicate();
  for (Value value = op->getOperand(*side); value != axis;) {
    Operation *step = value.getDefiningOp();
    if (!step || getByteSize(value.getType()) != 8)
      return std::nullopt;
    if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(step)) {
      value = step->getOperand(0);
      continue;
    }
    // Only the axis itself is sure not to be negative.
    if (!isa<arith::AddIOp, arith::SubIOp>(step) ||
        makeSigned(found.predicate) || !(side = findSide(step)))
      return std::nullopt;
    bool subtracts = isa<arith::SubIOp>(step);
    found.scalars.push_back(step->getOperand(1 - *side));
    found.isSubtracted.push_back(found.rises == (subtracts && *side == 0));
    found.rises ^= subtracts && *side == 1;
    value = step->getOperand(*side);
  }
  found.scalars.push_back(op->getOperand(1 - found.side));
  return found;
}

Value LaneComparison::build(CodeBuilder &b, Value index, int64_t place,
                            int64_t lanes, int64_t reach, Values values) const {
  for (Value &value : values)
    if (!value.getType().isIndex())
      value = b.fold<arith::IndexCastOp>(b.getIndexType(), value);
  Value first = rises ? index : b.sub(b.index(0), index);
  for (auto [term, subtracts] : llvm::zip(values, isSubtracted))
    first = subtracts ? b.sub(first, term) : b.add(first, term);

  // A scalar beyond the tile compares as one just beyond it does.
  std::optional<Predicate> asSigned = makeSigned(predicate);
  Value highest = b.add(first, reach);
  Value scalar = asSigned ? b.binary<arith::MinUIOp>(values.back(), highest)
                          : b.min(values.back(), highest);
  scalar = b.sub(b.max(scalar, b.add(first, -reach)), first);

  std::array<Value, 2> operands;
  operands[side] =
      b.mul(b.add(b.laneNumbers(lanes, b.getI32Type()), place), rises ? 1 : -1);
  operands[1 - side] =
      b.spread(b.fold<arith::IndexCastOp>(b.getI32Type(), scalar), lanes);
  return arith::CmpIOp::create(b, asSigned.value_or(predicate), operands[0],
                               operands[1]);
}
