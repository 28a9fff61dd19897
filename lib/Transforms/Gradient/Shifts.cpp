// Add t to a max, and follow each value v that then becomes
//
//   exp(power * t) * (v + slope * t).
//
// Power and slope are products of values that are the same throughout a row,
// such as a temperature. Each of those is given an arbitrary number, so that
// two products can be compared as numbers.

#include "Shifts.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;
using Predicate = arith::CmpFPredicate;

/// The sum of two numbers, with an exact 0 if they cancel.
static double addExactly(double lhs, double rhs) {
  return std::abs(lhs + rhs) <= 1e-12 * std::abs(lhs) ? 0 : lhs + rhs;
}

static std::optional<double> getConstant(Value value) {
  APFloat constant(0.0);
  if (!matchPattern(value, m_ConstantFloat(&constant)))
    return std::nullopt;
  return constant.convertToDouble();
}

namespace {
/// NaN stands for a response of any other form.
struct Response {
  double power = 0, slope = 0;

  static Response unknown() { return {NAN, NAN}; }
  bool isKnown() const { return !std::isnan(power + slope); }
  bool isNone() const { return power == 0 && slope == 0; }
  bool operator==(Response other) const {
    return addExactly(power, -other.power) == 0 &&
           addExactly(slope, -other.slope) == 0;
  }
};

class Shift {
public:
  Shift(Tape &tape, Value max, Value axis, const DenseSet<Value> &fixed);
  Response of(Value value) const { return responses.lookup(value); }

private:
  Value getFiniteBranch(Value value) const;
  double getNumber(Value value);
  Response multiply(Value lhs, Value rhs, bool divides);
  Response choose(Value lhs, Value rhs) const;
  Response compare(arith::CmpFOp op) const;
  Response respond(OpResult result);

  Tape &tape;
  Value max, axis;
  DenseMap<Value, Response> responses;
  DenseMap<Value, double> numbers;
};
} // namespace

/// What `op` compares with an infinity, by its value or by its size.
static Value getTestedForInfinity(arith::CmpFOp op) {
  if (!op || !std::isinf(getConstant(op.getRhs()).value_or(0)))
    return nullptr;
  auto size = op.getLhs().getDefiningOp<math::AbsFOp>();
  return size ? size.getOperand() : op.getLhs();
}

/// For a select that treats an infinite max apart, what it gives otherwise.
Value Shift::getFiniteBranch(Value value) const {
  auto select = value.getDefiningOp<arith::SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (getTestedForInfinity(test) != max)
    return nullptr;
  return arith::applyCmpPredicate(test.getPredicate(), APFloat(0.0),
                                  APFloat(*getConstant(test.getRhs())))
             ? select.getTrueValue()
             : select.getFalseValue();
}

double Shift::getNumber(Value value) {
  if (auto found = numbers.find(value); found != numbers.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  auto operand = [&](unsigned number) {
    return getNumber(op->getOperand(number));
  };
  double number = getConstant(value).value_or(2 + std::sin(numbers.size() + 1));
  if (tape.varies(value, axis))
    number = NAN;
  else if (Value finite = getFiniteBranch(value))
    number = getNumber(finite);
  else if (isa_and_present<arith::MulFOp>(op))
    number = operand(0) * operand(1);
  else if (isa_and_present<arith::DivFOp>(op))
    number = operand(0) / operand(1);
  else if (isa_and_present<arith::NegFOp>(op))
    number = -operand(0);
  return numbers[value] = number;
}

Response Shift::multiply(Value lhs, Value rhs, bool divides) {
  Response left = of(lhs), right = of(rhs);
  Response product{addExactly(left.power, divides ? -right.power : right.power),
                   0};
  if (right.slope != 0)
    product.slope =
        divides || left.slope != 0 ? NAN : right.slope * getNumber(lhs);
  else if (left.slope != 0)
    product.slope =
        divides ? left.slope / getNumber(rhs) : left.slope * getNumber(rhs);
  return product;
}

/// The response that both values have. An infinity has any, and 0 any power.
Response Shift::choose(Value lhs, Value rhs) const {
  for (auto [own, other] : {std::pair(lhs, rhs), std::pair(rhs, lhs)})
    if (double constant = getConstant(other).value_or(1);
        !std::isfinite(constant) || (constant == 0 && of(own).slope == 0))
      return of(own);
  return of(lhs) == of(rhs) ? of(lhs) : Response::unknown();
}

Response Shift::compare(arith::CmpFOp op) const {
  Value tested = getTestedForInfinity(op);
  return (tested ? of(tested) : choose(op.getLhs(), op.getRhs())).isKnown()
             ? Response()
             : Response::unknown();
}

Response Shift::respond(OpResult result) {
  Operation *op = result.getOwner();
  if (isa<DetachOp>(op) || llvm::all_of(op->getOperands(), [&](Value operand) {
        return of(operand).isNone();
      }))
    return {};
  if (Value finite = getFiniteBranch(result))
    return of(finite);
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return compare(test);
  Response first = of(op->getOperand(0));
  if (auto collective = dyn_cast<CollectiveOpInterface>(op)) {
    auto reduce = dyn_cast<ReduceOp>(op);
    bool sums = reduce && reduce.getKind() == ReduceKind::Add;
    if (collective.getAxis() != axis || !first.isKnown() ||
        !of(op->getOperand(1)).isNone() ||
        !(reduce || isa<PickOp, TopKOp>(op)) || (sums && first.slope != 0))
      return Response::unknown();
    return isa<FloatType>(result.getType()) ? first : Response();
  }
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return first;
  if (isa<arith::NegFOp>(op))
    return {first.power, -first.slope};
  if (isa<math::ExpOp, math::Exp2Op>(op) && first.power == 0)
    return {first.slope * (isa<math::ExpOp>(op) ? 1 : llvm::numbers::ln2), 0};
  if (isa<math::LogOp, math::Log2Op>(op) && first.slope == 0)
    return {0, first.power * (isa<math::LogOp>(op) ? 1 : llvm::numbers::log2e)};
  if (isa<arith::MulFOp, arith::DivFOp>(op))
    return multiply(op->getOperand(0), op->getOperand(1),
                    isa<arith::DivFOp>(op));
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return choose(op->getOperand(0), op->getOperand(1));
  if (isa<arith::SelectOp>(op) && first.isNone())
    return choose(op->getOperand(1), op->getOperand(2));
  if (!isa<arith::AddFOp, arith::SubFOp>(op))
    return Response::unknown();
  Response second = of(op->getOperand(1));
  if (getConstant(op->getOperand(0)) == 0.0)
    first.power = second.power;
  if (addExactly(first.power, -second.power) != 0 &&
      getConstant(op->getOperand(1)) != 0.0)
    return Response::unknown();
  return {first.power,
          addExactly(first.slope,
                     isa<arith::AddFOp>(op) ? second.slope : -second.slope)};
}

Shift::Shift(Tape &tape, Value max, Value axis, const DenseSet<Value> &fixed)
    : tape(tape), max(max), axis(axis) {
  responses[max] = {0, 1};
  for (Operation *op = max.getDefiningOp()->getNextNode(); op;
       op = op->getNextNode())
    for (OpResult result : op->getResults())
      if (!fixed.contains(result)) {
        Response response = respond(result);
        responses[result] = response;
      }
}

/// The axis of a max, or of the larger of a max and something else.
static Value getAxisOfMax(Value value) {
  if (auto reduce = value.getDefiningOp<ReduceOp>())
    return reduce.getKind() == ReduceKind::Max ? reduce.getAxis() : Value();
  auto larger = value.getDefiningOp<arith::MaximumFOp>();
  if (!larger)
    return nullptr;
  Value axis = getAxisOfMax(larger.getLhs());
  return axis || larger.getLhs() == larger.getRhs()
             ? axis
             : getAxisOfMax(larger.getRhs());
}

DenseSet<Value> softmax::findFreeShifts(Tape &tape, ArrayRef<Value> results) {
  DenseSet<Value> free;
  // A later shift that is free stays as it is while an earlier one moves.
  for (Operation &op :
       llvm::reverse(tape.getProgram().getBody()->without_terminator())) {
    Value max = op.getResult(0), axis = getAxisOfMax(max);
    if (!axis || !isa<FloatType>(max.getType()) || tape.varies(max, axis))
      continue;
    Shift shift(tape, max, axis, free);
    if (llvm::all_of(results,
                     [&](Value result) { return shift.of(result).isNone(); }))
      free.insert(max);
  }
  return free;
}
