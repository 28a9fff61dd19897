#include "Support/MathPatterns.h"

#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;
using llvm::numbers::ln2;
using llvm::numbers::log2e;

/// The one place that states the rescaling formula. The state with the larger
/// base has a factor of 1, so one exp serves.
static LogicalResult expandMerge(MergeOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  Value left = op.getLhs().front(), right = op.getRhs().front();
  Type type = left.getType();
  Value takesRight = op.getLazy() ? b.less(b.real(1, type), b.sub(right, left))
                                  : b.less(left, right);
  Value base = b.select(takesRight, right, left);
  Value exponent = b.sub(b.select(takesRight, left, right), base);
  // Equal bases may be infinite, and then have no difference.
  Value factor = math::ExpOp::create(
      b, b.select(b.equal(left, right), b.real(0, type), exponent));

  Values merged{op.getLazy() ? base : b.select(b.isNaN(right), right, base)};
  Value one = b.real(1, type);
  for (auto [lhs, rhs] :
       llvm::drop_begin(llvm::zip(op.getLhs(), op.getRhs()))) {
    // Choosing the operands gives both partners of an exchange the same bits. A
    // running sum has no partner, and choosing its factors once is cheaper.
    if (!op.getLazy()) {
      merged.push_back(b.fma(b.select(takesRight, lhs, rhs), factor,
                             b.select(takesRight, rhs, lhs)));
      continue;
    }
    Value addend = matchPattern(rhs, m_AnyZeroFloat())
                       ? rhs
                       : b.mul(rhs, b.select(takesRight, one, factor));
    merged.push_back(b.fma(lhs, b.select(takesRight, factor, one), addend));
  }
  rewriter.replaceOp(op, merged);
  return success();
}

namespace {
/// Builds arithmetic on one f32 or f64 type, scalar or vector, and its bits.
class FloatBuilder : public CodeBuilder {
public:
  FloatBuilder(Operation *op, OpBuilder &builder)
      : CodeBuilder(op->getLoc(), builder), type(op->getResult(0).getType()),
        isDouble(getElementTypeOrSelf(type).isF64()),
        fractionBits(isDouble ? 52 : 23), bias(isDouble ? 1023 : 127) {}

  static bool handles(Operation *op) {
    return isa<Float32Type, Float64Type>(
        getElementTypeOrSelf(op->getResult(0)));
  }

  Value number(double value) { return real(value, type); }
  Value bits(int64_t value) {
    return integer(value, withLanes(getBitsType(), lanesOf(number(0))));
  }
  Value toBits(Value value) { return bitcast(value, getBitsType()); }
  Value fromBits(Value value) {
    return bitcast(value, getElementTypeOrSelf(type));
  }

  /// Adding this rounds to an integer n, and leaves n + bias in the low bits.
  Value roundingShift() { return number(std::ldexp(1.5, fractionBits) + bias); }
  /// 2^n, given n + bias in the low bits. It is 0 for n = -bias.
  Value powerOfTwo(Value biased) {
    return fromBits(binary<arith::ShLIOp>(biased, bits(fractionBits)));
  }

  /// `factor` times a polynomial, whose coefficients run from the lowest power
  /// up.
  Value horner(Value x, double factor, ArrayRef<double> coefficients) {
    Value sum = number(factor * coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = fma(sum, x, number(factor * coefficient));
    return sum;
  }

  Value exp2Fraction(Value fraction, uint64_t precision, double factor = 1);

  Type type;
  bool isDouble;
  int fractionBits, bias;

private:
  Type getBitsType() { return getIntegerType(isDouble ? 64 : 32); }
};
} // namespace

/// 2^f for |f| <= 1/2. Each polynomial is exactly 1 at 0, and has the least
/// relative error of its degree: 2^-13.2, 2^-18.4, 2^-23.3 and 2^-58.
Value FloatBuilder::exp2Fraction(Value fraction, uint64_t precision,
                                 double factor) {
  if (precision <= 13)
    return horner(fraction, factor,
                  {1, 0.693282962, 0.242211459, 0.0550091222});
  if (precision <= 18)
    return horner(fraction, factor,
                  {1, 0.693124187, 0.240240986, 0.0559064825, 0.00958287539});
  if (!isDouble)
    return horner(
        fraction, factor,
        {1, 0.693146978, 0.24022242, 0.0555073376, 0.009671518, 0.00132647426});
  return horner(
      fraction, factor,
      {1, 0.6931471805599453, 0.2402265069591013, 0.055504108664820084,
       0.009618129107594117, 0.001333355814677469, 0.00015403530457116973,
       1.52527334930693e-05, 1.3215435279683111e-06, 1.0178199592693026e-07,
       7.0737837282557245e-09, 4.4347686857321934e-10});
}

static LogicalResult expandDecay(DecayOp op, PatternRewriter &rewriter) {
  FloatBuilder b(op, rewriter);
  // The clamp lands on 2^-bias, whose bits are those of 0. It lets a NaN
  // through.
  Value lowest = b.number(-b.bias * ln2);
  Value t =
      b.select(b.less(op.getExponent(), lowest), lowest, op.getExponent());

  Value shifted = b.fma(t, b.number(log2e), b.roundingShift());
  Value fraction = b.fma(t, b.number(log2e), b.sub(b.roundingShift(), shifted));
  Value power = b.exp2Fraction(fraction, op.getBits().value_or(64));
  rewriter.replaceOp(op, b.mul(power, b.powerOfTwo(b.toBits(shifted))));
  return success();
}

/// For `math.exp` and `math.exp2`.
template <typename Op>
static LogicalResult expandExp(Op op, PatternRewriter &rewriter) {
  if (!FloatBuilder::handles(op))
    return failure();
  FloatBuilder b(op, rewriter);
  constexpr bool kIsNatural = std::is_same_v<Op, math::ExpOp>;
  double unit = kIsNatural ? ln2 : 1, scaling = kIsNatural ? log2e : 1;
  // Both ends are past the type's range, and both tests let a NaN through.
  Value highest = b.number((b.bias + 2) * unit),
        lowest = b.number((1 - b.bias) * unit);
  Value x = op.getOperand();
  x = b.select(b.less(highest, x), highest, x);
  x = b.select(b.less(x, lowest), lowest, x);

  // A finite result can need 2^(bias + 1), so this takes 2^(n - 1) and doubles
  // the polynomial.
  Value shift = b.add(b.roundingShift(), b.number(-1));
  Value shifted = b.fma(x, b.number(scaling), shift);
  Value fraction = b.fma(x, b.number(scaling), b.sub(shift, shifted));
  double log2eRemainder =
      b.isDouble ? 2.0355273740931033e-17 : log2e - static_cast<float>(log2e);
  if (kIsNatural)
    fraction = b.fma(x, b.number(log2eRemainder), fraction);
  rewriter.replaceOp(op, b.mul(b.exp2Fraction(fraction, 64, /*factor=*/2),
                               b.powerOfTwo(b.toBits(shifted))));
  return success();
}

/// x = 2^n * m with m within sqrt(2) of 1, and log m = 2 atanh((m-1) / (m+1)).
template <typename Op>
static LogicalResult expandLog(Op op, PatternRewriter &rewriter) {
  if (!FloatBuilder::handles(op))
    return failure();
  FloatBuilder b(op, rewriter);
  Value x = op.getOperand();
  Value isSubnormal = b.less(x, b.number(std::ldexp(1, 1 - b.bias)));
  Value normal =
      b.toBits(b.select(isSubnormal, b.mul(x, b.number(std::ldexp(1, 64))), x));
  Value n = b.binary<arith::ShRSIOp>(
      b.sub(normal, b.toBits(b.number(std::sqrt(0.5)))),
      b.bits(b.fractionBits));
  Value m = b.fromBits(
      b.sub(normal, b.binary<arith::ShLIOp>(n, b.bits(b.fractionBits))));
  Value exponent = b.sub(arith::SIToFPOp::create(b, b.type, n),
                         b.select(isSubnormal, b.number(64), b.number(0)));

  SmallVector<double> series;
  for (int term = 0; term < (b.isDouble ? 11 : 5); ++term)
    series.push_back(2.0 / (2 * term + 1));
  Value s =
      b.binary<arith::DivFOp>(b.sub(m, b.number(1)), b.add(m, b.number(1)));
  Value log = b.mul(s, b.horner(b.mul(s, s), 1, series));
  log = isa<math::LogOp>(op) ? b.fma(exponent, b.number(ln2), log)
                             : b.fma(log, b.number(log2e), exponent);

  log = b.select(b.less(x, b.number(INFINITY)), log, x);
  Value notPositive =
      b.select(b.equal(x, b.number(0)), b.number(-INFINITY), b.number(NAN));
  rewriter.replaceOp(op, b.select(b.less(b.number(0), x), log, notPositive));
  return success();
}

/// The quotient undoes the error of rounding 1 + x.
static LogicalResult expandLog1p(math::Log1pOp op, PatternRewriter &rewriter) {
  if (!FloatBuilder::handles(op))
    return failure();
  FloatBuilder b(op, rewriter);
  Value x = op.getOperand(), one = b.number(1), sum = b.add(x, one);
  Value log = math::LogOp::create(b, sum);
  log = b.mul(log, b.binary<arith::DivFOp>(x, b.sub(sum, one)));
  rewriter.replaceOp(
      op, b.select(b.either(b.equal(sum, one), b.equal(x, b.number(INFINITY))),
                   x, log));
  return success();
}

/// Near 0, the quotient undoes the error of rounding exp(x).
static LogicalResult expandExpM1(math::ExpM1Op op, PatternRewriter &rewriter) {
  if (!FloatBuilder::handles(op))
    return failure();
  FloatBuilder b(op, rewriter);
  Value x = op.getOperand(), one = b.number(1), exp = math::ExpOp::create(b, x);
  Value plain = b.sub(exp, one);
  Value near =
      b.mul(plain, b.binary<arith::DivFOp>(x, math::LogOp::create(b, exp)));
  near = b.select(b.equal(exp, one), x, near);
  rewriter.replaceOp(
      op, b.select(b.less(math::AbsFOp::create(b, x), one), near, plain));
  return success();
}

/// A bf16 is the upper half of an f32.
static LogicalResult expandDot(DotOp op, PatternRewriter &rewriter) {
  FloatBuilder b(op, rewriter);
  auto getHigh = [&](Value pair) {
    return b.fromBits(b.both(b.toBits(pair), b.bits(-0x10000)));
  };
  auto getLow = [&](Value pair) {
    return b.fromBits(b.binary<arith::ShLIOp>(b.toBits(pair), b.bits(16)));
  };
  Value sum = b.fma(getHigh(op.getLhs()), getHigh(op.getRhs()), op.getSum());
  rewriter.replaceOp(op, b.fma(getLow(op.getLhs()), getLow(op.getRhs()), sum));
  return success();
}

/// Upstream converts this only to a call of libdevice.
static LogicalResult expandIsInf(math::IsInfOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  Value magnitude = math::AbsFOp::create(b, op.getOperand());
  rewriter.replaceOp(op,
                     b.equal(magnitude, b.real(INFINITY, magnitude.getType())));
  return success();
}

void softmax::populateMathPatterns(RewritePatternSet &patterns) {
  constexpr unsigned benefit = kTargetBenefit - 1;
  patterns.add(expandMerge, benefit);
  patterns.add(expandDecay, benefit);
  patterns.add(expandExp<math::ExpOp>, benefit);
  patterns.add(expandExp<math::Exp2Op>, benefit);
  patterns.add(expandExpM1, benefit);
  patterns.add(expandLog<math::LogOp>, benefit);
  patterns.add(expandLog<math::Log2Op>, benefit);
  patterns.add(expandLog1p, benefit);
  patterns.add(expandDot, benefit);
  patterns.add(expandIsInf, benefit);
  populateMathPolynomialApproximationPatterns(
      patterns,
      [](StringRef name) { return name == "math.tanh" || name == "math.erf"; },
      benefit);
}
