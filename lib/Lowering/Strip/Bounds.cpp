// Throughout, a null test never holds.

#include "Strip/Bounds.h"

#include "Strip/Search.h"
#include "Support/Buffers.h"
#include "Support/Fragments.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Bounds of an integer as indices, which are right where `valid` holds or is
/// null.
struct Interval {
  Value low, high, valid;
};

class BoundsBuilder {
public:
  BoundsBuilder(CodeBuilder &b, const Variance &variance, bool mayVisit)
      : b(b), variance(variance), mayVisit(mayVisit) {}

  Value isAlways(bool outcome, Value condition) {
    return remember(always[outcome], condition,
                    [&] { return computeIsAlways(outcome, condition); });
  }

  /// Whether a test differs from instance to instance.
  bool varies = false;
  /// Whether some part of a condition has no bounds.
  bool hasGaps = false;

private:
  template <typename Map, typename Compute>
  static typename Map::mapped_type remember(Map &map, Value value,
                                            Compute compute) {
    if (auto found = map.find(value); found != map.end())
      return found->second;
    auto result = compute();
    return map[value] = result;
  }

  bool isFixed(Value value);
  Value computeIsAlways(bool outcome, Value condition);
  Value compareAlways(arith::CmpIPredicate predicate, Value lhs, Value rhs);
  std::optional<Interval> bound(Value value) {
    return remember(intervals, value, [&] { return computeBound(value); });
  }
  std::optional<Interval> computeBound(Value value);

  CodeBuilder &b;
  const Variance &variance;
  bool mayVisit;
  std::array<DenseMap<Value, Value>, 2> always;
  DenseMap<Value, std::optional<Interval>> intervals;
};
} // namespace

/// The few rows that stay in registers for a whole unit are each asked alone.
bool BoundsBuilder::isFixed(Value value) {
  ArrayRef<Value> axes = variance.axesOf(value);
  if (!llvm::all_of(axes, [](Value axis) {
        const Tiling &tiling = getTiling(axis);
        return tiling.unrolled && tiling.block == 0 && !tiling.isFragments();
      }))
    return false;
  varies |= !axes.empty();
  return true;
}

Value BoundsBuilder::computeIsAlways(bool outcome, Value condition) {
  if (isFixed(condition))
    return outcome ? condition : b.negate(condition);
  Operation *op = condition.getDefiningOp();
  if (isa_and_nonnull<arith::AndIOp, arith::OrIOp>(op)) {
    Value left = isAlways(outcome, op->getOperand(0));
    Value right = isAlways(outcome, op->getOperand(1));
    bool needsBoth = isa<arith::AndIOp>(op) == outcome;
    if (!left || !right)
      return needsBoth ? nullptr : left ? left : right;
    return needsBoth ? b.both(left, right) : b.either(left, right);
  }
  if (isa_and_nonnull<arith::XOrIOp>(op) &&
      matchPattern(op->getOperand(1), m_One()))
    return isAlways(!outcome, op->getOperand(0));
  if (auto compare = dyn_cast_or_null<arith::CmpIOp>(op))
    return compareAlways(outcome
                             ? compare.getPredicate()
                             : arith::invertPredicate(compare.getPredicate()),
                         compare.getLhs(), compare.getRhs());
  hasGaps = true;
  return nullptr;
}

Value BoundsBuilder::compareAlways(arith::CmpIPredicate predicate, Value lhs,
                                   Value rhs) {
  using Predicate = arith::CmpIPredicate;
  auto isOneOf = [&](std::initializer_list<Predicate> list) {
    return llvm::is_contained(list, predicate);
  };
  if (isOneOf({Predicate::sgt, Predicate::sge, Predicate::ugt, Predicate::uge}))
    std::swap(lhs, rhs);
  std::optional<Interval> left = bound(lhs), right = bound(rhs);
  if (!left || !right || predicate == Predicate::eq) {
    hasGaps = true;
    return nullptr;
  }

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

std::optional<Interval> BoundsBuilder::computeBound(Value value) {
  Type type = value.getType();
  Interval interval;
  Operation *op = value.getDefiningOp();
  auto toIndex = [&](Value integer) {
    return type.isIndex()
               ? integer
               : b.fold<arith::IndexCastOp>(b.getIndexType(), integer);
  };
  if (isFixed(value)) {
    interval.low = interval.high = toIndex(value);
  } else if (getRange(value)) {
    auto window = WindowOp::create(b, value);
    return Interval{window.getFirst(), window.getLast(), nullptr};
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
  } else if (isa_and_nonnull<arith::DivUIOp>(op) &&
             getRange(op->getOperand(0)) && isRows(op->getOperand(0)) &&
             isFixed(op->getOperand(1))) {
    // The query of a row, where a group has several.
    // A loop would not hoist a division.
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    Value rows = op->getOperand(0),
          first = WindowOp::create(b, rows).getFirst();
    return Interval{
        b.div(first, op->getOperand(1)),
        b.div(b.add(first, countIndices(rows) - 1), op->getOperand(1)),
        nullptr};
  } else if (isa_and_nonnull<arith::MaxSIOp, arith::MinSIOp>(op) &&
             variance.axesOf(value).size() > 1) {
    std::optional<Interval> left = bound(op->getOperand(0)),
                            right = bound(op->getOperand(1));
    if (!left || !right)
      return std::nullopt;
    auto choose = [&](Value lhs, Value rhs) {
      return isa<arith::MaxSIOp>(op) ? b.max(lhs, rhs) : b.min(lhs, rhs);
    };
    interval = {choose(left->low, right->low), choose(left->high, right->high),
                b.both(left->valid, right->valid)};
  } else if (Values extremes =
                 mayVisit ? findExtremes(b, value, variance) : Values();
             !extremes.empty()) {
    // The values between them need not all occur.
    hasGaps = true;
    interval.low = toIndex(extremes[0]);
    interval.high = toIndex(extremes[1]);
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

BoundedAnswer softmax::answerFromBounds(MaybeOp op, const Variance &variance,
                                        bool mayVisit) {
  CodeBuilder b(op);
  BoundsBuilder bounds(b, variance, mayVisit);
  Value never = bounds.isAlways(false, op.getCondition());
  if (!never)
    return {nullptr, false};
  Value maybe = b.negate(never);
  return {bounds.varies ? AnyOp::create(b, maybe) : maybe, !bounds.hasGaps};
}
