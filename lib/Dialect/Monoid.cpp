#include "softmax/Dialect/Monoid.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

template <typename Op>
static Values combineBy(CodeBuilder &b, const Values &lhs, const Values &rhs) {
  return {b.binary<Op>(lhs[0], rhs[0])};
}

/// The flag tells a target that the sign of a zero is left open.
template <typename Op>
static Values combineExtremes(CodeBuilder &b, const Values &lhs,
                              const Values &rhs) {
  return {Op::create(b, lhs[0], rhs[0], arith::FastMathFlags::nsz)};
}

static Values combineRanked(CodeBuilder &b, const Values &lhs,
                            const Values &rhs) {
  Value first = ranksBefore(b, lhs, rhs);
  return {b.select(first, lhs[0], rhs[0]), b.select(first, lhs[1], rhs[1])};
}

static Monoid ofFloats(ReduceKind kind, Type type) {
  TypedAttr lowest = FloatAttr::get(type, -INFINITY);
  switch (kind) {
  case ReduceKind::Add:
    return {{FloatAttr::get(type, 0.0)}, combineBy<arith::AddFOp>, true};
  case ReduceKind::Max:
    return {{lowest}, combineExtremes<arith::MaximumFOp>};
  case ReduceKind::Min:
    return {{FloatAttr::get(type, INFINITY)},
            combineExtremes<arith::MinimumFOp>};
  default:
    return {{lowest, Builder(type.getContext()).getIndexAttr(INT64_MAX)},
            combineRanked};
  }
}

Monoid Monoid::of(ReduceKind kind, Type type) {
  if (isa<FloatType>(type))
    return ofFloats(kind, type);
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto make = [&](const APInt &identity, Combine combine) {
    return Monoid{{IntegerAttr::get(type, identity)}, std::move(combine)};
  };
  switch (kind) {
  case ReduceKind::Add:
    return make(APInt::getZero(bits), combineBy<arith::AddIOp>);
  case ReduceKind::Max:
    return make(APInt::getSignedMinValue(bits), combineBy<arith::MaxSIOp>);
  case ReduceKind::Min:
    return make(APInt::getSignedMaxValue(bits), combineBy<arith::MinSIOp>);
  case ReduceKind::And:
    return make(APInt::getAllOnes(bits), combineBy<arith::AndIOp>);
  default:
    return make(APInt::getZero(bits), combineBy<arith::OrIOp>);
  }
}

Values Monoid::getIdentity(CodeBuilder &b) const {
  return llvm::map_to_vector<4>(
      identity, [&](TypedAttr value) { return b.constant(value); });
}

Values Monoid::mask(CodeBuilder &b, Value condition, Values tuple) const {
  if (condition)
    for (auto [value, neutral] : llvm::zip(tuple, identity))
      value = b.select(condition, value, b.constant(neutral));
  return tuple;
}

Values Monoid::foldAll(CodeBuilder &b, ArrayRef<Values> tuples) const {
  if (tuples.size() == 1)
    return tuples.front();
  // Splitting at a power of two means that trailing identities change nothing.
  size_t split = llvm::bit_ceil(tuples.size()) / 2;
  Values low = foldAll(b, tuples.take_front(split));
  return combine(b, low, foldAll(b, tuples.drop_front(split)));
}

Value softmax::ranksBefore(CodeBuilder &b, const Values &lhs,
                           const Values &rhs) {
  auto exceeds = [&](Value value, Value other) {
    return b.both(b.compare(arith::CmpFPredicate::UGT, value, other),
                  b.equal(other, other));
  };
  Value winsTie =
      b.both(b.negate(exceeds(rhs[0], lhs[0])), b.less(lhs[1], rhs[1]));
  return b.either(exceeds(lhs[0], rhs[0]), winsTie);
}

Value softmax::keepInfinity(CodeBuilder &b, Value score, Value exponential) {
  return b.select(b.equal(score, b.real(INFINITY, score.getType())), score,
                  exponential);
}

Value softmax::zeroUnlessFinite(CodeBuilder &b, Value value) {
  Type type = value.getType();
  Value size = math::AbsFOp::create(b, value);
  return b.select(b.less(size, b.real(INFINITY, type)), value, b.real(0, type));
}
