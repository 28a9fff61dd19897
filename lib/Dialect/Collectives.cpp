// What each collective allows, and how its instances combine.

#include "softmax/Dialect/Axes.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

LogicalResult softmax::detail::verifyCollective(Operation *op) {
  return verifyIsAxis(op, cast<CollectiveOpInterface>(op).getAxis(), "over");
}

LogicalResult ReduceOp::inferReturnTypes(MLIRContext *context,
                                         std::optional<Location>, Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  bool isArgMax = op.getKindAttr() && op.getKind() == ReduceKind::ArgMax;
  types.push_back(isArgMax ? IndexType::get(context) : op.getValue().getType());
  return success();
}

LogicalResult ReduceOp::verify() {
  Type type = getValue().getType();
  bool isBitwise = getKind() == ReduceKind::And || getKind() == ReduceKind::Or;
  if (isBitwise && isa<FloatType>(type))
    return emitOpError() << "'" << stringifyEnum(getKind())
                         << "' needs integers, but the value is " << type;
  if (getKind() == ReduceKind::ArgMax && !isa<FloatType>(type))
    return emitOpError() << "'argmax' needs floats, but the value is " << type;
  return success();
}

Monoid ReduceOp::getMonoid() {
  Monoid monoid = Monoid::of(getKind(), getValue().getType());
  // A max that keeps a NaN takes three SIMD instructions, and this one.
  if (getKind() == ReduceKind::Max && (*this)->hasAttr(kQuick))
    monoid.combine = [](CodeBuilder &b, const Values &lhs, const Values &rhs) {
      return Values{b.select(b.less(rhs[0], lhs[0]), lhs[0], rhs[0])};
    };
  return monoid;
}

void ReduceOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(),
          getKind() == ReduceKind::Add ? "sum" : stringifyEnum(getKind()));
}

Monoid ArgMaxOp::getMonoid() {
  return Monoid::of(ReduceKind::ArgMax, getValue().getType());
}

Monoid ContractOp::getMonoid() {
  return Monoid::of(ReduceKind::Add, getType());
}

Values ContractOp::buildTerms(CodeBuilder &b, ValueRange operands) {
  Adaptor given(operands, *this);
  return getMonoid().mask(b, given.getWhere(),
                          {b.mul(given.getLhs(), given.getRhs())});
}

LogicalResult OnlineOp::verify() {
  if (getWeights().empty() || getWeights().size() != getSums().size())
    return emitOpError("needs at least one weight, and one sum for each");
  SmallVector<Type> types(getResultTypes());
  llvm::append_range(types, getWeights().getTypes());
  types.push_back(getScore().getType());
  if (!llvm::all_equal(types))
    return emitOpError("needs one type for its score, weights and results");
  return success();
}

bool OnlineOp::hasUnitWeights() {
  return llvm::all_of(getWeights(), [](Value weight) {
    return matchPattern(weight, m_OneFloat());
  });
}

Monoid OnlineOp::getMonoid() {
  Type type = getScore().getType();
  Monoid monoid{{FloatAttr::get(type, -INFINITY)},
                [](CodeBuilder &b, const Values &lhs, const Values &rhs) {
                  return Values(MergeOp::create(b, lhs, rhs).getResults());
                }};
  monoid.identity.append(getSums().size(), FloatAttr::get(type, 0.0));
  return monoid;
}

/// Each instance is a state of its own.
Values OnlineOp::buildTerms(CodeBuilder &b, ValueRange operands) {
  Adaptor given(operands, *this);
  Type type = getScore().getType();
  Value score = given.getScore();
  Value isEmpty = b.equal(score, b.real(-INFINITY, type));
  Values state{score};
  // As in any other form, an infinite weight times exp(-inf) is NaN.
  for (Value term : given.getWeights()) {
    if (!hasUnitWeights())
      term = b.mul(term, keepInfinity(b, score, b.real(1, type)));
    state.push_back(b.select(isEmpty, b.mul(term, b.real(0, type)), term));
  }
  return state;
}

bool OnlineOp::dependsOn(unsigned result, unsigned operand) {
  return operand == 0 || operand == result;
}

void OnlineOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getMax(), "max");
  for (Value sum : getSums())
    setName(sum, "sum");
}

void SplitExpOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getExp(), "exp");
  setName(getBase(), "base");
}

void ThresholdOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getValue(), "least");
  setName(getIndex(), "last");
}

void SearchOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getIndex(), "found");
  setName(getTotal(), "total");
}

LogicalResult TopKOp::verify() {
  if (getRank() == getAxis())
    return emitOpError("needs different axes after 'over' and 'into'");
  return verifyIsAxis(*this, getRank(), "into");
}
