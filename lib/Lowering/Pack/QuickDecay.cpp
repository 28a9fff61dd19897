// With a positive scale c, and k = log2 e:
//
//   m = max x * c                   m = (max x) * c
//   exp(x * c - m)          =>      exp2(fma(x, c * k, -m * k))
//
// The exponent is then off by a few units in the last place of m. That is
// harmless only while m is small, so otherwise x becomes x - m / c first,
// computed as (x * c - m) / c.

#include "Pack/QuickDecay.h"

#include "Support/Slices.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

/// Up to here the error is under 2^-14.
static constexpr double kLargestBase = 256;
static constexpr int64_t kMostBits = 14;
/// Dividing an exponent that matters by a rate within this factor of 1 is safe.
static constexpr double kLargestRate = 0x1p60;

/// x and c.
static std::pair<Value, Value> splitScale(CodeBuilder &b, Value score,
                                          Value axis) {
  DenseSet<Value> varying = findVarying(axis);
  if (auto product = score.getDefiningOp<arith::MulFOp>())
    for (unsigned side : {0, 1})
      if (!varying.contains(product.getOperand(1 - side)))
        return {product.getOperand(side), product.getOperand(1 - side)};
  return {score, b.real(1, score.getType())};
}

/// Takes a factor that is a power of two off the result, and gives its
/// exponent.
static double takeBoost(DecayOp decay) {
  Operation *user = decay->hasOneUse() ? *decay->user_begin() : nullptr;
  APFloat factor(1.0);
  if (!isa_and_nonnull<arith::MulFOp>(user) ||
      !matchPattern(user->getOperand(1), m_ConstantFloat(&factor)) ||
      factor.getExactLog2() < 0)
    return 0;
  user->replaceAllUsesWith(decay);
  user->erase();
  return factor.getExactLog2();
}

void softmax::quicken(DecayOp decay) {
  auto shifted = decay.getExponent().getDefiningOp<arith::SubFOp>();
  if (!shifted || !shifted->hasOneUse() ||
      decay.getBits().value_or(INT64_MAX) > kMostBits ||
      !shifted.getRhs().getDefiningOp())
    return;
  Value score = shifted.getLhs(), base = shifted.getRhs();
  // From the max to the base.
  SmallVector<Operation *> chain =
      findSlice(base.getDefiningOp(), [&](Value each) {
        return each != score && each.getParentBlock() == decay->getBlock() &&
               !getRange(each);
      });
  auto max = dyn_cast<ReduceOp>(chain.front());
  if (!max || max.getKind() != ReduceKind::Max || max.getValue() != score)
    return;

  CodeBuilder b(max);
  Type type = score.getType();
  auto [unscaled, scale] = splitScale(b, score, max.getAxis());
  auto copyChain = [&](Value top) {
    IRMapping copies;
    Values results{top};
    copies.map(max.getResult(), top);
    for (Operation *op : llvm::drop_begin(chain))
      llvm::append_range(results, b.clone(*op, copies)->getResults());
    return results;
  };
  Values quick = copyChain(b.mul(
      ReduceOp::create(b, ReduceKind::Max, unscaled, max.getAxis()), scale));
  // The base differs from the max only where that is -inf, and so not small.
  if (auto select = quick.back().getDefiningOp<arith::SelectOp>())
    if (auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
        test && test.getPredicate() == arith::CmpFPredicate::OEQ &&
        test.getLhs() == select.getFalseValue() &&
        matchPattern(test.getRhs(), m_NegInfFloat()))
      quick.back() = select.getFalseValue();
  Value log2e = b.real(llvm::numbers::log2e, type);
  Value rate = b.mul(scale, log2e), boost = b.real(takeBoost(decay), type);
  // The scale is tested outside the loop, and both ways share the rate.
  Value isUsual = b.both(b.less(b.real(1 / kLargestRate, type), rate),
                         b.less(rate, b.real(kLargestRate, type)));
  rate = b.select(isUsual, rate, log2e);
  Value unit = b.fold<arith::DivFOp>(log2e, rate);
  // Multiples of this stay in registers, where a constant or a predicate would
  // be made again in each step.
  Value usual = arith::UIToFPOp::create(b, type, isUsual);
  auto isHarmful = AnyOp::create(
      b, b.negate(b.less(math::AbsFOp::create(b, quick.back()),
                         b.mul(usual, b.real(kLargestBase, type)))));
  isHarmful->setAttr(kPadded, b.getUnitAttr());

  SmallVector<Type> types(ValueRange(quick).getTypes());
  types.append(2, type);
  auto branch = scf::IfOp::create(b, types, isHarmful, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  Value own = b.mul(unscaled, scale);
  Values exact =
      copyChain(ReduceOp::create(b, ReduceKind::Max, own, max.getAxis()));
  exact.append({b.mul(b.sub(own, exact.back()), unit), boost});
  scf::YieldOp::create(b, exact);
  b.setInsertionPointToStart(branch.elseBlock());
  quick.append(
      {unscaled, b.fma(quick.back(), b.real(-llvm::numbers::log2e, type),
                       b.mul(usual, boost))});
  scf::YieldOp::create(b, quick);

  b.setInsertionPointAfter(branch);
  Values chosen(branch.getResults());
  ArrayRef<Value> rest = chosen;
  for (Operation *op : chain)
    for (Value result : op->getResults())
      result.replaceAllUsesWith(rest.consume_front());
  decay.replaceAllUsesWith(
      math::Exp2Op::create(b, b.fma(rest[0], rate, rest[1])).getResult());
  decay.erase();
  shifted.erase();
  for (Operation *op : llvm::reverse(chain))
    op->erase();
  // Or the branch would take the scaled scores from outside, and keep them
  // alive.
  if (score != unscaled && score.use_empty())
    score.getDefiningOp()->erase();
}
