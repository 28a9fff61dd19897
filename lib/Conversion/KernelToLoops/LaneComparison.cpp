#include "KernelToLoops/LaneComparison.h"

using namespace mlir;
using namespace mlir::softmax;
using Predicate = arith::CmpIPredicate;

namespace {
/// A 64-bit integer that is `first` in lane 0, and then rises or falls by one.
struct Ramp {
  Value first;
  bool rises = true;
  /// Whether it is an axis itself, and so never negative.
  bool isAxis = true;
};
} // namespace

static int64_t countLanes(Scope &scope, Value value) {
  return scope.getLanes(scope.getEmission().analysis.axesOf(value));
}

static Value evaluateAsIndex(Scope &scope, Value value) {
  CodeBuilder &b = scope.getEmission().b;
  value = scope.evaluate(value);
  return value.getType().isIndex()
             ? value
             : b.fold<arith::IndexCastOp>(b.getIndexType(), value);
}

static std::optional<Ramp> findRamp(Scope &scope, Value value) {
  Emission &emission = scope.getEmission();
  if (getByteSize(value.getType()) != 8)
    return std::nullopt;
  Operation *op = value.getDefiningOp();
  if (!op) {
    unsigned axis = positionOf(value);
    if (axis >= emission.kernel.getNumAxes() ||
        scope.getPosition(axis).isScattered())
      return std::nullopt;
    return Ramp{scope.getPosition(axis).index};
  }
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return findRamp(scope, op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp>(op))
    return std::nullopt;

  unsigned wide = countLanes(scope, op->getOperand(0)) > 1 ? 0 : 1;
  std::optional<Ramp> ramp;
  if (countLanes(scope, op->getOperand(1 - wide)) > 1 ||
      !(ramp = findRamp(scope, op->getOperand(wide))))
    return std::nullopt;
  std::array<Value, 2> operands;
  operands[wide] = ramp->first;
  operands[1 - wide] = evaluateAsIndex(scope, op->getOperand(1 - wide));
  if (isa<arith::AddIOp>(op))
    return Ramp{emission.b.add(operands[0], operands[1]), ramp->rises, false};
  return Ramp{emission.b.sub(operands[0], operands[1]),
              ramp->rises == (wide == 0), false};
}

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

Value softmax::compareLaneNumbers(Scope &scope, arith::CmpIOp comparison) {
  CodeBuilder &b = scope.getEmission().b;
  unsigned wide = countLanes(scope, comparison.getLhs()) > 1 ? 0 : 1;
  int64_t lanes = countLanes(scope, comparison->getOperand(wide));
  if (lanes == 1 || countLanes(scope, comparison->getOperand(1 - wide)) > 1)
    return nullptr;
  std::optional<Ramp> ramp = findRamp(scope, comparison->getOperand(wide));
  std::optional<Predicate> asSigned = makeSigned(comparison.getPredicate());
  if (!ramp || (asSigned && !ramp->isAxis))
    return nullptr;

  // A scalar beyond the tile compares as one just beyond it does.
  Value scalar = evaluateAsIndex(scope, comparison->getOperand(1 - wide));
  Value highest = b.add(ramp->first, lanes);
  scalar = asSigned ? b.binary<arith::MinUIOp>(scalar, highest)
                    : b.min(scalar, highest);
  scalar = b.sub(b.max(scalar, b.add(ramp->first, -lanes)), ramp->first);

  SmallVector<int32_t> steps;
  for (int32_t lane = 0; lane < lanes; ++lane)
    steps.push_back(ramp->rises ? lane : -lane);
  std::array<Value, 2> operands;
  operands[wide] = arith::ConstantOp::create(b, b.getI32VectorAttr(steps));
  operands[1 - wide] =
      b.spread(b.fold<arith::IndexCastOp>(b.getI32Type(), scalar), lanes);
  return arith::CmpIOp::create(b, asSigned.value_or(comparison.getPredicate()),
                               operands[0], operands[1]);
}
