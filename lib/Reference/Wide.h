// The oracle's number format, as the f64 ops that compute in it.
//
// A number is (head + tail) * e^scale. The scale keeps exp(1000) and exp(-1e30)
// in range, and the tail keeps what an addition rounds away. So a program can
// be run just as it is written, and still give the values of exact arithmetic.

#ifndef SOFTMAX_LIB_REFERENCE_WIDE_H
#define SOFTMAX_LIB_REFERENCE_WIDE_H

#include "LoopBuilder.h"

namespace mlir::softmax {

struct Wide {
  Value head, tail, scale;
  /// The largest term of the sums behind the number, carried through products
  /// and scaled as the head is. Where terms have cancelled, it is over the
  /// number's magnitude, and rounding errors follow it instead. Where none
  /// have, it is below: in a probability, by the row's largest probability.
  Value term;
};

class WideMath {
public:
  explicit WideMath(LoopBuilder &b) : b(b) {}

  /// The one value that holds a number in a tensor or a loop.
  static Type getPackedType(MLIRContext *context);
  Value pack(const Wide &a);
  Wide unpack(Value packed);

  /// From a float of any type.
  Wide from(Value scalar);
  /// The nearest f64, which may be 0 or infinite.
  Value toF64(const Wide &a);
  Value termToF64(const Wide &a);
  /// The term over the magnitude.
  Value cancellation(const Wide &a);

  /// With `addsTerms`, the term is instead the sum of all terms' magnitudes.
  Wide add(Wide x, Wide y, bool addsTerms);
  Wide negate(const Wide &a);
  Wide abs(const Wide &a);
  Wide multiply(const Wide &x, const Wide &y);
  Wide divide(const Wide &x, const Wide &y);
  Wide exp(const Wide &a);
  Wide log(const Wide &a);

private:
  Value unscaled(const Wide &a) { return b.add(a.head, a.tail); }
  Value applyScale(Value value, Value scale);
  void align(Wide &x, Wide &y);
  Wide sumOf(Value x, Value y);
  Wide productOf(Value head, Value scale, Value byFirst, Value bySecond);

  LoopBuilder &b;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_REFERENCE_WIDE_H
