#include "Wide.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

using Float = arith::CmpFPredicate;

/// Scales are multiples of this, so that most are 0 and their sums are exact.
static constexpr double kScaleStep = 32;
/// Its exponential, and that of its negative, are ordinary f64s.
static constexpr double kLargestExponent = 700;

static bool isZero(Value value) {
  return matchPattern(value, m_AnyZeroFloat());
}

Type WideMath::getPackedType(MLIRContext *context) {
  return VectorType::get(4, Float64Type::get(context));
}

Value WideMath::pack(const Wide &a) {
  return vector::FromElementsOp::create(
      b, getPackedType(b.getContext()),
      ValueRange{a.head, a.tail, a.scale, a.term});
}

Wide WideMath::unpack(Value packed) {
  auto part = [&](int64_t position) {
    return b.createOrFold<vector::ExtractOp>(packed, position);
  };
  return {part(0), part(1), part(2), part(3)};
}

Wide WideMath::from(Value scalar) {
  Value head = b.toF64(scalar);
  // Adding -0 changes nothing, not even a zero's sign.
  return {head, b.number(-0.0), b.number(0), b.abs(head)};
}

/// value * e^scale, in two finite factors, so that 0 and infinity stay.
Value WideMath::applyScale(Value value, Value scale) {
  if (isZero(scale))
    return value;
  return b.unless(b.compare(Float::OEQ, scale, b.number(0)), value, [&] {
    Value half = b.smaller(
        b.larger(b.multiply(scale, b.number(0.5)), b.number(-kLargestExponent)),
        b.number(kLargestExponent));
    Value factor = b.make<math::ExpOp>(half);
    return SmallVector<Value>{b.multiply(b.multiply(value, factor), factor)};
  })[0];
}

Value WideMath::toF64(const Wide &a) {
  return applyScale(unscaled(a), a.scale);
}

Value WideMath::termToF64(const Wide &a) { return applyScale(a.term, a.scale); }

Value WideMath::cancellation(const Wide &a) {
  return b.divide(a.term, b.abs(unscaled(a)));
}

/// Gives both the larger scale. That of a zero means nothing.
void WideMath::align(Wide &x, Wide &y) {
  if (isZero(x.scale) && isZero(y.scale))
    return;
  SmallVector<Value> parts = b.unless(
      b.compare(Float::OEQ, x.scale, y.scale),
      {x.scale, x.head, x.tail, x.term, y.head, y.tail, y.term}, [&] {
        auto unlessZero = [&](const Wide &a, Value other) {
          return b.select(b.compare(Float::OEQ, unscaled(a), b.number(0)),
                          other, a.scale);
        };
        Value scale = b.larger(unlessZero(x, y.scale), unlessZero(y, x.scale));
        SmallVector<Value> aligned{scale};
        for (const Wide &a : {x, y})
          for (Value part : {a.head, a.tail, a.term})
            aligned.push_back(applyScale(part, b.subtract(a.scale, scale)));
        return aligned;
      });
  x = {parts[1], parts[2], parts[0], parts[3]};
  y = {parts[4], parts[5], parts[0], parts[6]};
}

/// Knuth's two-sum gives what the addition of two f64s has lost.
Wide WideMath::sumOf(Value x, Value y) {
  Wide sum = from(b.add(x, y));
  Value taken = b.subtract(sum.head, x);
  sum.tail = b.finiteOrZero(
      b.add(b.subtract(x, b.subtract(sum.head, taken)), b.subtract(y, taken)));
  return sum;
}

Wide WideMath::add(Wide x, Wide y, bool addsTerms) {
  align(x, y);
  Wide sum = sumOf(x.head, y.head);
  sum.tail = b.add(x.tail, b.add(y.tail, sum.tail));
  sum.scale = x.scale;
  Value first = b.abs(x.head), second = b.abs(y.head);
  if (addsTerms) {
    sum.term = b.add(b.larger(x.term, first), b.larger(y.term, second));
    return sum;
  }
  Value zero = b.number(0);
  Value opposed = b.make<arith::XOrIOp>(b.compare(Float::OLT, x.head, zero),
                                        b.compare(Float::OLT, y.head, zero));
  Value cancelled = b.select(opposed, b.smaller(first, second), zero);
  sum.term = b.larger(x.term, b.larger(y.term, cancelled));
  return sum;
}

Wide WideMath::negate(const Wide &a) {
  Value tail = b.select(b.compare(Float::OEQ, a.tail, b.number(0)),
                        b.number(-0.0), b.make<arith::NegFOp>(a.tail));
  return {b.make<arith::NegFOp>(a.head), tail, a.scale, a.term};
}

Wide WideMath::abs(const Wide &a) {
  return {b.abs(unscaled(a)), b.number(-0.0), a.scale, a.term};
}

/// Each factor gives a term. One that has cancelled decides, or else a sum.
Wide WideMath::productOf(Value head, Value scale, Value byFirst,
                         Value bySecond) {
  Value largest = b.larger(byFirst, bySecond);
  return {head, b.number(-0.0), scale,
          b.select(b.compare(Float::OGT, largest, b.abs(head)), largest,
                   b.make<arith::MinimumFOp>(byFirst, bySecond))};
}

Wide WideMath::multiply(const Wide &x, const Wide &y) {
  Value first = unscaled(x), second = unscaled(y);
  // If both have cancelled to 0, what is left of one is its rounding error.
  Value left = b.larger(b.abs(second), b.multiply(y.term, b.number(0x1p-23)));
  return productOf(b.multiply(first, second),
                   isZero(x.scale) ? y.scale : b.add(x.scale, y.scale),
                   b.multiply(x.term, left), b.multiply(y.term, b.abs(first)));
}

Wide WideMath::divide(const Wide &x, const Wide &y) {
  Value divisor = unscaled(y), head = b.divide(unscaled(x), divisor);
  return productOf(head,
                   isZero(y.scale) ? x.scale : b.subtract(x.scale, y.scale),
                   b.divide(x.term, b.abs(divisor)),
                   b.multiply(b.abs(head), cancellation(y)));
}

/// Its term starts afresh: no bound excuses the errors of a score.
Wide WideMath::exp(const Wide &a) {
  Value exponent = toF64(a), step = b.number(kScaleStep);
  Value scale = b.finiteOrZero(
      b.multiply(b.make<math::TruncOp>(b.divide(exponent, step)), step));
  Wide power = from(b.make<math::ExpOp>(b.subtract(exponent, scale)));
  power.scale = scale;
  return power;
}

/// A relative error becomes an absolute one, so the term is at least 1. It is
/// also at least the largest score behind a sum of exponentials.
Wide WideMath::log(const Wide &a) {
  Wide log = sumOf(a.scale, b.make<math::LogOp>(unscaled(a)));
  log.term = b.larger(b.abs(b.add(a.scale, b.make<math::LogOp>(a.term))),
                      b.larger(cancellation(a), b.number(1)));
  return log;
}
