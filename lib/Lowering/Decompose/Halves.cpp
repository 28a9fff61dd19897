#include "Decompose/Halves.h"

#include "Support/Slices.h"
#include "softmax/Schedule/Products.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::softmax;

/// The largest factor of a row is brought to between this power of two and the
/// next, which is f16's last.
static constexpr int64_t kTopExponent = 14;

static bool extendsF16(Value value) {
  Value half = getWidenedHalf(value);
  return half && half.getType().isF16();
}

double softmax::getBoost(OnlineOp op) {
  return llvm::any_of(op.getWeights(), extendsF16) ? 1 << kTopExponent : 1;
}

bool softmax::mayRound(Operation *source, Value rightFactor) {
  Value half = getWidenedHalf(rightFactor);
  return source && half &&
         source->getAttr(OnlineOp::kRounds) == TypeAttr::get(half.getType());
}

Value softmax::roundIfAllowed(CodeBuilder &b, Operation *source, Value value,
                              Value rightFactor) {
  if (!mayRound(source, rightFactor))
    return value;
  Type half = getWidenedHalf(rightFactor).getType();
  return b.fold<arith::ExtFOp>(value.getType(),
                               b.fold<arith::TruncFOp>(half, value));
}

bool softmax::chainIfAllowed(ContractOp product, Operation *source) {
  int64_t terms = getTiling(product.getAxis()).capacity;
  if (!mayRound(source, product.getRhs()) || terms == 0 ||
      terms > countChainedTerms(getWidenedHalf(product.getRhs()).getType()))
    return false;
  product->setAttr(kChained, UnitAttr::get(product.getContext()));
  return true;
}

/// An exponential that may be rounded, and that `value` is a multiple of.
static Operation *findRoundedExp(Value value) {
  if (!value.getDefiningOp())
    return nullptr;
  for (Operation *op : findSlice(value.getDefiningOp(), [](Value each) {
         return isa_and_nonnull<arith::MulFOp, arith::SelectOp, math::ExpOp>(
             each.getDefiningOp());
       }))
    if (op->hasAttr(OnlineOp::kRounds))
      return op;
  return nullptr;
}

/// Two powers of two, whose product is 1. The first takes the largest of
/// `value` along `axis` to the top of f16's range.
static std::pair<Value, Value> buildScales(CodeBuilder &b, Value value,
                                           Value axis) {
  constexpr int64_t kBias = 127, kUnit = 1 << 23;
  Type word = b.getI32Type();
  Value largest = ReduceOp::create(b, ReduceKind::Max,
                                   math::AbsFOp::create(b, value), axis);
  Value exponent =
      b.max(b.both(b.bitcast(largest, word), b.integer(255 * kUnit, word)),
            b.integer((kTopExponent + 1) * kUnit, word));
  Value down = b.add(exponent, -kTopExponent * kUnit);
  Value up = b.sub(b.integer(2 * kBias * kUnit, word), down);
  return {b.bitcast(up, value.getType()), b.bitcast(down, value.getType())};
}

void softmax::prepareFactors(ContractOp contract, const Variance &variance) {
  Value lhs = contract.getLhs(), rhs = contract.getRhs(), down;
  if (isRightFactor(lhs, variance))
    std::swap(lhs, rhs);
  if (!isRightFactor(rhs, variance) || !getWidenedHalf(rhs))
    return;
  CodeBuilder b(contract);
  Operation *exp = findRoundedExp(lhs);
  Value own = getWidenedHalf(lhs), where = contract.getWhere();
  if (Value axis = contract.getAxis(); getTiling(axis).block != 0) {
    where = b.both(where, b.less(axis, getRange(axis).getEnd()));
    contract->setAttr(kPadded, b.getUnitAttr());
  }
  if (own && own.getType() == getWidenedHalf(rhs).getType()) {
    if (where)
      lhs = b.fold<arith::ExtFOp>(
          lhs.getType(), b.select(where, own, b.real(0, own.getType())));
  } else {
    lhs = b.select(where, lhs, b.real(0, lhs.getType()));
    if (extendsF16(rhs)) {
      Value up;
      std::tie(up, down) = buildScales(b, lhs, contract.getAxis());
      lhs = b.mul(lhs, up);
    }
    lhs = roundIfAllowed(b, exp, lhs, rhs);
  }
  contract.getLhsMutable().set(lhs);
  contract.getRhsMutable().set(rhs);
  if (!down) {
    chainIfAllowed(contract, exp);
    return;
  }
  b.setInsertionPointAfter(contract);
  Value sum = b.mul(contract, down);
  contract.getResult().replaceAllUsesExcept(sum, sum.getDefiningOp());
}
