// Interval arithmetic, emitted as code. Throughout, a null test never holds.

#include "KernelToLoops/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Bounds of an integer as indices, which are right where `valid` holds or is
/// null.
struct Interval {
  Value low, high, valid;
};

class MaskAnalysis {
public:
  MaskAnalysis(Scope &scope, ArrayRef<AxisRange> ranges)
      : scope(scope), b(scope.getEmission().b), ranges(ranges) {
    for (const AxisRange &range : ranges)
      ranging = ranging | AxisSet::of(range.axis);
  }

  Value isMinusInfinity(Value value) {
    return remember(hidden, value,
                    [&] { return computeIsMinusInfinity(value); });
  }

private:
  template <typename Map, typename Compute>
  static typename Map::mapped_type remember(Map &map, Value value,
                                            Compute compute) {
    if (auto found = map.find(value); found != map.end())
      return found->second;
    auto result = compute();
    return map[value] = result;
  }

  Value both(Value lhs, Value rhs) {
    return lhs && rhs ? b.both(lhs, rhs) : nullptr;
  }
  Value either(Value lhs, Value rhs) {
    return lhs && rhs ? b.either(lhs, rhs) : lhs ? lhs : rhs;
  }

  /// With no ranges, the question is about each lane by itself.
  bool isPerLane() const { return ranges.empty(); }

  /// The value itself, if it needs no loop, and is one scalar for a whole tile.
  Value getFixed(Value value) {
    const Emission &emission = scope.getEmission();
    AxisSet axes = emission.analysis.axesOf(value);
    bool isSwept = llvm::any_of(llvm::seq(kMaxAxes), [&](unsigned axis) {
      return emission.analysis.sweepsBefore(value, axis) != 0;
    });
    return (axes & ranging).empty() && !isSwept &&
                   (isPerLane() || scope.getLanes(axes) == 1)
               ? scope.evaluate(value)
               : nullptr;
  }

  Value computeIsMinusInfinity(Value value);
  Value isAlways(bool outcome, Value condition) {
    return remember(always[outcome], condition,
                    [&] { return computeIsAlways(outcome, condition); });
  }
  Value computeIsAlways(bool outcome, Value condition);
  Value compareAlways(arith::CmpIPredicate predicate, Value lhs, Value rhs);
  std::optional<Interval> bound(Value value) {
    return remember(intervals, value, [&] { return computeBound(value); });
  }
  std::optional<Interval> computeBound(Value value);

  Scope &scope;
  CodeBuilder &b;
  ArrayRef<AxisRange> ranges;
  AxisSet ranging;
  DenseMap<Value, Value> hidden;
  std::array<DenseMap<Value, Value>, 2> always;
  DenseMap<Value, std::optional<Interval>> intervals;
};
} // namespace

Value MaskAnalysis::computeIsMinusInfinity(Value value) {
  if (matchPattern(value, m_NegInfFloat()))
    return b.constant(b.getBoolAttr(true));
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != scope.getEmission().kernel.getBody())
    return nullptr;
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return isMinusInfinity(op->getOperand(0));
  // A NaN would survive the sum. Only attention is allowed to lose it.
  if (isa<arith::AddFOp>(op) && (isPerLane() || scope.getEmission().product)) {
    Value left = isMinusInfinity(op->getOperand(0));
    return either(left, isMinusInfinity(op->getOperand(1)));
  }
  if (APFloat factor(0.0);
      isa<arith::MulFOp, arith::DivFOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantFloat(&factor)) &&
      factor.isFiniteNonZero() && !factor.isNegative())
    return isMinusInfinity(op->getOperand(0));

  auto select = dyn_cast<arith::SelectOp>(op);
  if (!select)
    return nullptr;
  Value onTrue = isMinusInfinity(select.getTrueValue());
  Value onFalse = isMinusInfinity(select.getFalseValue());
  Value test = both(onTrue, onFalse);
  for (auto [outcome, chosen] :
       {std::pair(true, onTrue), std::pair(false, onFalse)})
    if (chosen)
      test =
          either(test, both(chosen, isAlways(outcome, select.getCondition())));
  return test;
}

Value MaskAnalysis::computeIsAlways(bool outcome, Value condition) {
  if (Value fixed = getFixed(condition))
    return outcome ? fixed : b.negate(fixed);
  Operation *op = condition.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp, arith::OrIOp>(op)) {
    Value left = isAlways(outcome, op->getOperand(0));
    Value right = isAlways(outcome, op->getOperand(1));
    return isa<arith::AndIOp>(op) == outcome ? both(left, right)
                                             : either(left, right);
  }
  if (isa_and_nonnull<arith::XOrIOp>(op) &&
      matchPattern(op->getOperand(1), m_One()))
    return isAlways(!outcome, op->getOperand(0));
  if (auto compare = dyn_cast_or_null<arith::CmpIOp>(op);
      compare && !isPerLane())
    return compareAlways(outcome
                             ? compare.getPredicate()
                             : arith::invertPredicate(compare.getPredicate()),
                         compare.getLhs(), compare.getRhs());
  return nullptr;
}

Value MaskAnalysis::compareAlways(arith::CmpIPredicate predicate, Value lhs,
                                  Value rhs) {
  using Predicate = arith::CmpIPredicate;
  auto isOneOf = [&](std::initializer_list<Predicate> list) {
    return llvm::is_contained(list, predicate);
  };
  if (isOneOf({Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge}))
    std::swap(lhs, rhs);
  std::optional<Interval> left = bound(lhs), right = bound(rhs);
  if (!left || !right || predicate == Predicate::eq)
    return nullptr;

  Value holds =
      isOneOf({Predicate::sle, Predicate::sge, Predicate::ule, Predicate::uge})
          ? b.negate(b.less(right->low, left->high))
          : b.less(left->high, right->low);
  if (predicate == Predicate::ne)
    holds = b.either(holds, b.less(right->high, left->low));
  if (isOneOf({Predicate::ult, Predicate::ule, Predicate::ugt, Predicate::uge}))
    holds = b.both(holds, b.less(b.index(-1), left->low));
  return b.both(holds, b.both(left->valid, right->valid));
}

std::optional<Interval> MaskAnalysis::computeBound(Value value) {
  Type type = value.getType();
  Interval interval;
  Operation *op = value.getDefiningOp();
  const AxisRange *range = llvm::find_if(ranges, [&](const AxisRange &range) {
    return scope.getEmission().kernel.getAxis(range.axis) == value;
  });
  if (range != ranges.end())
    return Interval{range->first, range->last, nullptr};
  if (Value fixed = getFixed(value)) {
    interval.low = interval.high =
        type.isIndex() ? fixed
                       : b.fold<arith::IndexCastOp>(b.getIndexType(), fixed);
  } else if (isa_and_nonnull<arith::IndexCastOp, arith::ExtSIOp,
                             arith::TruncIOp>(op)) {
    std::optional<Interval> source = bound(op->getOperand(0));
    if (!source)
      return std::nullopt;
    interval = *source;
  } else if (isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op)) {
    std::optional<Interval> left = bound(op->getOperand(0)),
                            right = bound(op->getOperand(1));
    if (!left || !right)
      return std::nullopt;
    bool adds = isa<arith::AddIOp>(op);
    interval.low =
        adds ? b.add(left->low, right->low) : b.sub(left->low, right->high);
    interval.high =
        adds ? b.add(left->high, right->high) : b.sub(left->high, right->low);
    interval.valid = b.both(left->valid, right->valid);
  } else {
    return std::nullopt;
  }
  // Bounds say nothing of a value that wraps around. Staying clear of an
  // index's own limits keeps the next sum of bounds from wrapping.
  int64_t limit =
      int64_t(1) << (getByteSize(type) == 8 ? 61
                                            : type.getIntOrFloatBitWidth() - 1);
  interval.valid =
      b.both(interval.valid, b.both(b.less(b.index(-limit - 1), interval.low),
                                    b.less(interval.high, b.index(limit))));
  return interval;
}

Value softmax::testHidden(Scope &scope, Value score,
                          ArrayRef<AxisRange> ranges) {
  return MaskAnalysis(scope, ranges).isMinusInfinity(score);
}

Value softmax::testMasked(Scope &scope, Value score) {
  return MaskAnalysis(scope, {}).isMinusInfinity(score);
}

bool softmax::mayBeMasked(Value score) {
  SetVector<Value> sources;
  sources.insert(score);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp())
      sources.insert_range(op->getOperands());
  return llvm::any_of(sources, [](Value source) {
    return matchPattern(source, m_NegInfFloat());
  });
}
