// Shorthand for the scalar f64 ops and the loops that the oracle is made of.

#ifndef SOFTMAX_LIB_REFERENCE_LOOPBUILDER_H
#define SOFTMAX_LIB_REFERENCE_LOOPBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::softmax {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

class LoopBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  template <typename Op, typename... Args>
  Value make(Args... args) {
    return Op::create(*this, args...);
  }

  Value number(double value) { return number(value, getF64Type()); }
  Value number(double value, Type type);
  /// What a read out of range gives: NaN, or 0 for an integer.
  Value missing(Type type);
  Value index(int64_t value) { return make<arith::ConstantIndexOp>(value); }
  Value add(Value a, Value b) { return make<arith::AddFOp>(a, b); }
  Value subtract(Value a, Value b) { return make<arith::SubFOp>(a, b); }
  Value multiply(Value a, Value b) { return make<arith::MulFOp>(a, b); }
  Value divide(Value a, Value b) { return make<arith::DivFOp>(a, b); }
  /// Both give `b` if either is NaN.
  Value larger(Value a, Value b) {
    return select(compare(arith::CmpFPredicate::OGT, a, b), a, b);
  }
  Value smaller(Value a, Value b) {
    return select(compare(arith::CmpFPredicate::OLT, a, b), a, b);
  }
  Value abs(Value a) { return make<math::AbsFOp>(a); }
  Value select(Value condition, Value a, Value b) {
    return make<arith::SelectOp>(condition, a, b);
  }
  Value compare(arith::CmpFPredicate predicate, Value a, Value b) {
    return make<arith::CmpFOp>(predicate, a, b);
  }
  Value compare(arith::CmpIPredicate predicate, Value a, Value b) {
    return make<arith::CmpIOp>(predicate, a, b);
  }
  Value isNaN(Value a) { return compare(arith::CmpFPredicate::UNO, a, a); }
  Value finiteOrZero(Value a);

  /// Any scalar as an f64.
  Value toF64(Value scalar);
  /// An f64 rounded to a narrower float.
  Value narrow(Value wide, Type type);

  SmallVector<Value> sizesOf(Value tensor);
  Value at(Value tensor, ValueRange indices) {
    return make<tensor::ExtractOp>(tensor, indices);
  }
  /// A tensor of `sizes` that holds `element(indices)`.
  Value tabulate(ArrayRef<OpFoldResult> sizes, Type type,
                 function_ref<Value(ValueRange)> element);
  /// The same, of f64 and with the shape of `tensor`.
  Value tabulateLike(Value tensor, function_ref<Value(ValueRange)> element);

  /// `values` if `condition` holds, and otherwise what `compute` builds.
  SmallVector<Value> unless(Value condition, ValueRange values,
                            function_ref<SmallVector<Value>()> compute);

  using Step = function_ref<SmallVector<Value>(ValueRange, ValueRange)>;
  /// Runs `state = step(indices, state)` for all indices below `extents`.
  SmallVector<Value> fold(ValueRange extents, ValueRange state, Step step);
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_REFERENCE_LOOPBUILDER_H
