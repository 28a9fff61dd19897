#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

int64_t softmax::lanesOf(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

Type softmax::withLanes(Type element, int64_t lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

static bool isFloat(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

static Value splat(CodeBuilder &b, TypedAttr value, Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, value);
  return arith::ConstantOp::create(b, value);
}

Value CodeBuilder::index(int64_t value) {
  return integer(value, getIndexType());
}

Value CodeBuilder::integer(int64_t value, Type type) {
  return splat(*this, getIntegerAttr(getElementTypeOrSelf(type), value), type);
}

Value CodeBuilder::real(double value, Type type) {
  return splat(*this, getFloatAttr(getElementTypeOrSelf(type), value), type);
}

Value CodeBuilder::constant(TypedAttr value, int64_t lanes) {
  return splat(*this, value, withLanes(value.getType(), lanes));
}

Value CodeBuilder::add(Value lhs, Value rhs) {
  return isFloat(lhs) ? binary<arith::AddFOp>(lhs, rhs)
                      : binary<arith::AddIOp>(lhs, rhs);
}

Value CodeBuilder::sub(Value lhs, Value rhs) {
  return isFloat(lhs) ? binary<arith::SubFOp>(lhs, rhs)
                      : binary<arith::SubIOp>(lhs, rhs);
}

Value CodeBuilder::mul(Value lhs, Value rhs) {
  return isFloat(lhs) ? binary<arith::MulFOp>(lhs, rhs)
                      : binary<arith::MulIOp>(lhs, rhs);
}

Value CodeBuilder::fma(Value lhs, Value rhs, Value addend) {
  int64_t width = std::max({lanesOf(lhs), lanesOf(rhs), lanesOf(addend)});
  return math::FmaOp::create(*this, spread(lhs, width), spread(rhs, width),
                             spread(addend, width));
}

template <typename Op, typename Predicate>
static Value emitComparison(CodeBuilder &b, Predicate predicate, Value lhs,
                            Value rhs) {
  int64_t width = std::max(lanesOf(lhs), lanesOf(rhs));
  lhs = b.spread(lhs, width);
  return b.fold<Op>(predicate, lhs, b.spread(rhs, width));
}

Value CodeBuilder::compare(arith::CmpFPredicate predicate, Value lhs,
                           Value rhs) {
  return emitComparison<arith::CmpFOp>(*this, predicate, lhs, rhs);
}

Value CodeBuilder::less(Value lhs, Value rhs) {
  if (isFloat(lhs))
    return compare(arith::CmpFPredicate::OLT, lhs, rhs);
  return emitComparison<arith::CmpIOp>(*this, arith::CmpIPredicate::slt, lhs,
                                       rhs);
}

Value CodeBuilder::equal(Value lhs, Value rhs) {
  if (isFloat(lhs))
    return compare(arith::CmpFPredicate::OEQ, lhs, rhs);
  return emitComparison<arith::CmpIOp>(*this, arith::CmpIPredicate::eq, lhs,
                                       rhs);
}

Value CodeBuilder::both(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return binary<arith::AndIOp>(lhs, rhs);
}

Value CodeBuilder::negate(Value condition) {
  if (auto other = condition.getDefiningOp<arith::XOrIOp>();
      other && matchPattern(other.getRhs(), m_One()))
    return other.getLhs();
  return binary<arith::XOrIOp>(condition, constant(getBoolAttr(true)));
}

Value CodeBuilder::anyLane(Value condition) {
  if (lanesOf(condition) == 1)
    return condition;
  return vector::ReductionOp::create(*this, vector::CombiningKind::OR,
                                     condition);
}

Value CodeBuilder::select(Value condition, Value onTrue, Value onFalse) {
  if (!condition)
    return onTrue;
  int64_t width =
      std::max({lanesOf(condition), lanesOf(onTrue), lanesOf(onFalse)});
  onTrue = spread(onTrue, width);
  return fold<arith::SelectOp>(condition, onTrue, spread(onFalse, width));
}

Value CodeBuilder::bitcast(Value value, Type element) {
  return fold<arith::BitcastOp>(withLanes(element, lanesOf(value)), value);
}

Value CodeBuilder::spread(Value value, int64_t lanes) {
  if (lanes == 1 || isa<VectorType>(value.getType()))
    return value;
  return fold<vector::BroadcastOp>(withLanes(value.getType(), lanes), value);
}

Value CodeBuilder::laneNumbers(int64_t lanes, Type element) {
  SmallVector<Attribute> numbers;
  for (int64_t lane = 0; lane < lanes; ++lane)
    numbers.push_back(getIntegerAttr(element, lane));
  return arith::ConstantOp::create(
      *this, DenseElementsAttr::get(VectorType::get(lanes, element), numbers));
}

Value CodeBuilder::lane(Value value, int64_t lane) {
  if (!isa<VectorType>(value.getType()))
    return value;
  return fold<vector::ExtractOp>(value, lane);
}

Value CodeBuilder::lanes(Value vector, int64_t first, int64_t count) {
  if (count == 1)
    return lane(vector, first);
  return fold<vector::ExtractStridedSliceOp>(vector, first, count, 1);
}

Values CodeBuilder::loop(Value begin, Value end, Value step, ValueRange carried,
                         function_ref<Values(Value, Values)> body) {
  auto op = scf::ForOp::create(*this, begin, end, step, carried,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  Values next = body(op.getInductionVar(), Values(op.getRegionIterArgs()));
  scf::YieldOp::create(*this, next);
  return Values(op.getResults());
}

void CodeBuilder::loop(Value begin, Value end, function_ref<void(Value)> body) {
  loop(begin, end, index(1), {}, [&](Value step, const Values &) {
    body(step);
    return Values();
  });
}

void CodeBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition || matchPattern(condition, m_One()))
    return body();
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  body();
}

Values CodeBuilder::update(Value condition, const Values &values,
                           function_ref<Values()> body) {
  if (values.empty()) {
    when(condition, body);
    return values;
  }
  auto op = scf::IfOp::create(*this, ValueRange(values).getTypes(), condition,
                              /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.thenBlock());
  scf::YieldOp::create(*this, body());
  setInsertionPointToEnd(op.elseBlock());
  scf::YieldOp::create(*this, values);
  return Values(op.getResults());
}

void CodeBuilder::branch(Value condition, function_ref<void()> onTrue,
                         function_ref<void()> onFalse) {
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  onTrue();
  setInsertionPoint(op.elseYield());
  onFalse();
}

Value CodeBuilder::choose(Value condition, function_ref<Value()> onTrue,
                          function_ref<Value()> onFalse) {
  // The type is known only once a branch has been built.
  auto op = scf::IfOp::create(*this, getIndexType(), condition,
                              /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  for (auto [block, body] : {std::pair(op.thenBlock(), onTrue),
                             std::pair(op.elseBlock(), onFalse)}) {
    setInsertionPointToEnd(block);
    Value value = body();
    op.getResult(0).setType(value.getType());
    scf::YieldOp::create(*this, value);
  }
  return op.getResult(0);
}
