// Shorthand for the arithmetic and control flow that passes emit.

#ifndef SOFTMAX_SUPPORT_CODEBUILDER_H
#define SOFTMAX_SUPPORT_CODEBUILDER_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::softmax {

using Values = SmallVector<Value, 4>;

/// 1 for a scalar.
int64_t lanesOf(Value value);
/// `element` itself for one lane.
Type withLanes(Type element, int64_t lanes);

/// Arithmetic picks the integer or float op by type, spreads a scalar over the
/// other operand's lanes, and folds what it can.
class CodeBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Builds just before `op`, at its location.
  explicit CodeBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value index(int64_t value);
  /// A constant of a scalar or vector type.
  Value integer(int64_t value, Type type);
  Value real(double value, Type type);
  Value constant(TypedAttr value, int64_t lanes = 1);

  Value add(Value lhs, Value rhs);
  Value sub(Value lhs, Value rhs);
  Value mul(Value lhs, Value rhs);
  Value fma(Value lhs, Value rhs, Value addend);
  Value add(Value lhs, int64_t rhs) {
    return add(lhs, integer(rhs, lhs.getType()));
  }
  Value mul(Value lhs, int64_t rhs) {
    return mul(lhs, integer(rhs, lhs.getType()));
  }

  /// Of integers that are not negative.
  Value div(Value lhs, Value rhs) { return binary<arith::DivUIOp>(lhs, rhs); }
  Value rem(Value lhs, Value rhs) { return binary<arith::RemUIOp>(lhs, rhs); }
  Value ceilDiv(Value lhs, Value rhs) {
    return div(add(lhs, add(rhs, -1)), rhs);
  }
  Value div(Value lhs, int64_t rhs) {
    return div(lhs, integer(rhs, lhs.getType()));
  }
  Value rem(Value lhs, int64_t rhs) {
    return rem(lhs, integer(rhs, lhs.getType()));
  }
  Value ceilDiv(Value lhs, int64_t rhs) {
    return ceilDiv(lhs, integer(rhs, lhs.getType()));
  }

  /// Of signed integers.
  Value min(Value lhs, Value rhs) { return binary<arith::MinSIOp>(lhs, rhs); }
  Value max(Value lhs, Value rhs) { return binary<arith::MaxSIOp>(lhs, rhs); }

  /// Signed for integers. For floats, false if either is NaN.
  Value less(Value lhs, Value rhs);
  Value equal(Value lhs, Value rhs);
  Value compare(arith::CmpFPredicate predicate, Value lhs, Value rhs);
  Value isNaN(Value value) {
    return compare(arith::CmpFPredicate::UNO, value, value);
  }

  /// A null condition stands for true in these.
  Value both(Value lhs, Value rhs);
  Value select(Value condition, Value onTrue, Value onFalse);
  Value either(Value lhs, Value rhs) { return binary<arith::OrIOp>(lhs, rhs); }
  Value negate(Value condition);
  Value anyLane(Value condition);

  Value bitcast(Value value, Type element);
  /// Gives a scalar `lanes` lanes. A vector is returned as it is.
  Value spread(Value value, int64_t lanes);
  /// 0, 1, 2 and so on, as integers of type `element`.
  Value laneNumbers(int64_t lanes, Type element);
  /// One lane of a vector. A scalar is returned as it is.
  Value lane(Value value, int64_t lane);
  /// `count` neighbouring lanes.
  Value lanes(Value vector, int64_t first, int64_t count);

  template <typename Op>
  Value binary(Value lhs, Value rhs) {
    int64_t width = std::max(lanesOf(lhs), lanesOf(rhs));
    lhs = spread(lhs, width);
    return fold<Op>(lhs, spread(rhs, width));
  }

  template <typename Op, typename... Arguments>
  Value fold(Arguments &&...arguments) {
    return createOrFold<Op>(std::forward<Arguments>(arguments)...);
  }

  /// A loop or a branch is in place before its body is built, so the body can
  /// put invariant work in front of it.
  Values loop(Value begin, Value end, Value step, ValueRange carried,
              function_ref<Values(Value, Values)> body);
  void loop(Value begin, Value end, function_ref<void(Value)> body);
  void when(Value condition, function_ref<void()> body);
  /// Gives what `body` does if `condition` holds, and otherwise `values`.
  Values update(Value condition, const Values &values,
                function_ref<Values()> body);
  Value choose(Value condition, function_ref<Value()> onTrue,
               function_ref<Value()> onFalse);
  void branch(Value condition, function_ref<void()> onTrue,
              function_ref<void()> onFalse);
};

} // namespace mlir::softmax

#endif // SOFTMAX_SUPPORT_CODEBUILDER_H
