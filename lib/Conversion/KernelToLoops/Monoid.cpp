#include "KernelToLoops/Monoid.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

template <typename Op>
static Values combineEach(CodeBuilder &b, const Values &lhs,
                          const Values &rhs) {
  Values combined;
  for (auto [left, right] : llvm::zip(lhs, rhs))
    combined.push_back(b.binary<Op>(left, right));
  return combined;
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

static Values combineOnline(CodeBuilder &b, const Values &lhs,
                            const Values &rhs) {
  return Values(MergeOp::create(b, lhs, rhs).getResults());
}

Monoid Monoid::sums(Type type, size_t count) {
  bool isFloat = isa<FloatType>(type);
  return {SmallVector<TypedAttr, 2>(
              count, Builder(type.getContext()).getZeroAttr(type)),
          isFloat ? combineEach<arith::AddFOp> : combineEach<arith::AddIOp>,
          isFloat};
}

Monoid Monoid::of(ReduceKind kind, Type type) {
  if (kind == ReduceKind::Add)
    return sums(type, 1);
  if (isa<FloatType>(type)) {
    if (kind == ReduceKind::Min)
      return {{FloatAttr::get(type, INFINITY)},
              combineExtremes<arith::MinimumFOp>};
    TypedAttr lowest = FloatAttr::get(type, -INFINITY);
    if (kind == ReduceKind::Max)
      return {{lowest}, combineExtremes<arith::MaximumFOp>};
    return {{lowest, Builder(type.getContext()).getIndexAttr(INT64_MAX)},
            combineRanked};
  }

  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto make = [&](const APInt &identity, Combine combine) {
    return Monoid{{IntegerAttr::get(type, identity)}, combine};
  };
  switch (kind) {
  case ReduceKind::Max:
    return make(APInt::getSignedMinValue(bits), combineEach<arith::MaxSIOp>);
  case ReduceKind::Min:
    return make(APInt::getSignedMaxValue(bits), combineEach<arith::MinSIOp>);
  case ReduceKind::And:
    return make(APInt::getAllOnes(bits), combineEach<arith::AndIOp>);
  default:
    return make(APInt::getZero(bits), combineEach<arith::OrIOp>);
  }
}

Monoid Monoid::hastyMax(Type type) {
  return {{FloatAttr::get(type, -INFINITY)},
          [](CodeBuilder &b, const Values &lhs, const Values &rhs) {
            return Values{b.select(b.less(rhs[0], lhs[0]), lhs[0], rhs[0])};
          }};
}

Monoid Monoid::online(Type type, size_t count) {
  Monoid monoid{sums(type, count + 1).identity, combineOnline};
  monoid.identity.front() = FloatAttr::get(type, -INFINITY);
  return monoid;
}

Monoid Monoid::of(Operation *collective) {
  Type type = collective->getOperand(0).getType();
  if (auto op = dyn_cast<OnlineOp>(collective))
    return online(type, op.getWeights().size());
  auto reduce = dyn_cast<ReduceOp>(collective);
  return of(reduce ? reduce.getKind() : ReduceKind::ArgMax, type);
}

Values Monoid::getIdentity(CodeBuilder &b, ArrayRef<int64_t> lanes) const {
  Values tuple;
  for (auto [member, value] : llvm::enumerate(identity))
    tuple.push_back(
        b.constant(value, lanes[std::min(member, lanes.size() - 1)]));
  return tuple;
}

Values Monoid::mask(CodeBuilder &b, Value condition, Values tuple) const {
  if (condition)
    for (auto [value, neutral] : llvm::zip(tuple, identity))
      value = b.select(condition, value, b.constant(neutral));
  return tuple;
}

Values Monoid::foldLanes(CodeBuilder &b, Values tuple, int64_t lanes) const {
  int64_t width = lanesOf(tuple.front());
  if (int64_t piece = width & -width; width > lanes && piece < width) {
    SmallVector<Values> pieces;
    for (int64_t first = 0; first < width; first += piece)
      pieces.push_back(llvm::map_to_vector<4>(
          tuple, [&](Value value) { return b.lanes(value, first, piece); }));
    tuple = foldAll(b, pieces);
  }
  for (int64_t half = lanesOf(tuple.front()) / 2; half >= lanes; half /= 2) {
    Values low, high;
    for (Value value : tuple) {
      low.push_back(b.lanes(value, 0, half));
      high.push_back(b.lanes(value, half, half));
    }
    tuple = combine(b, low, high);
  }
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

Values Monoid::foldParts(CodeBuilder &b, Values tuple, int64_t parts) const {
  int64_t width = lanesOf(tuple.front()), size = width / parts;
  for (int64_t distance = 1; distance < parts; distance *= 2) {
    SmallVector<int64_t> partners;
    for (int64_t lane = 0; lane < width; ++lane)
      partners.push_back(((lane / size) ^ distance) * size + lane % size);
    Values others;
    for (Value value : tuple)
      others.push_back(vector::ShuffleOp::create(b, value, value, partners));
    tuple = combine(b, tuple, others);
  }
  return tuple;
}

Values Monoid::foldWorkers(CodeBuilder &b, const Values &tuple, int64_t workers,
                           int64_t stride) const {
  if (workers == 1)
    return tuple;
  TypeRange types = ValueRange(tuple);
  auto op = AllReduceOp::create(b, types, tuple, workers, stride);
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&op.getRegion());
  SmallVector<Location> locations(types.size(), b.getLoc());
  Values lhs(body->addArguments(types, locations));
  Values rhs(body->addArguments(types, locations));
  YieldOp::create(b, combine(b, lhs, rhs));
  return Values(op.getResults());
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

void softmax::carryInto(CodeBuilder &b, Value &total, Value &pending) {
  Value sum = b.add(total, pending);
  Value dropped = b.sub(pending, b.sub(sum, total));
  // An infinite sum would otherwise turn into NaN at the next term.
  Value isFinite =
      b.less(math::AbsFOp::create(b, sum), b.real(INFINITY, sum.getType()));
  pending = b.select(isFinite, dropped, b.real(0, sum.getType()));
  total = sum;
}
