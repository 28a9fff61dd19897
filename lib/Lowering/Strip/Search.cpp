#include "Strip/Search.h"

#include "Support/Buffers.h"
#include "Support/Combine.h"
#include "Support/Slices.h"
#include "Support/Steps.h"

using namespace mlir;
using namespace mlir::softmax;

/// The axes that are walked, and not in registers throughout.
static Values listWalkedAxes(Value value, const Variance &variance) {
  return llvm::filter_to_vector<4>(variance.axesOf(value), [](Value axis) {
    return !getTiling(axis).unrolled;
  });
}

bool softmax::canSearch(MaybeOp op, const Variance &variance) {
  return llvm::all_of(variance.axesOf(op.getCondition()), [](Value axis) {
    const Tiling &tiling = getTiling(axis);
    return tiling.unrolled ? tiling.lanes == 1 || tiling.isFragments()
                           : tiling.workers * tiling.fold == 1;
  });
}

namespace {
/// Computes one value for all indices in the windows of its axes.
class Visitor {
public:
  Visitor(CodeBuilder &b, Value value, const Variance &variance);

  /// Whether it is true anywhere along `axes`, with any other axis at the index
  /// that it was given.
  Value search(ArrayRef<Value> axes);
  /// A result for each of `kinds`.
  Values reduce(Value axis, ArrayRef<ReduceKind> kinds);

  /// The last is the best for lanes.
  Values walked;

private:
  Value copyValue();

  CodeBuilder &b;
  Value value;
  const Variance &variance;
  IRMapping copies;
  int64_t simd = 1;
};
} // namespace

Visitor::Visitor(CodeBuilder &b, Value value, const Variance &variance)
    : walked(listWalkedAxes(value, variance)), b(b), value(value),
      variance(variance) {
  for (RangeOp range : listOps<RangeOp>(
           b.getInsertionBlock()->getParent()->getParentOfType<LaunchOp>()))
    simd = std::max(simd, getTiling(range).simd);
  if (walked.size() < 2)
    return;
  auto loads = llvm::filter_to_vector(
      findSlice(value.getDefiningOp(),
                [&](Value each) {
                  return !getRange(each) && !variance.axesOf(each).empty();
                }),
      llvm::IsaPred<LoadOp>);
  auto countGathers = [&](Value axis) {
    return llvm::count_if(loads, [&](Operation *load) {
      return variance.varies(load->getResult(0), axis) &&
             !isContiguous(cast<LoadOp>(load), axis, variance);
    });
  };
  if (countGathers(walked.front()) < countGathers(walked.back()))
    std::swap(walked.front(), walked.back());
}

Value Visitor::copyValue() {
  auto isWalked = [&](Value each) {
    return llvm::any_of(
        walked, [&](Value axis) { return variance.varies(each, axis); });
  };
  if (!isWalked(value))
    return value;
  // These tiles do not start where the row's do.
  for (Operation *op : findSlice(value.getDefiningOp(), [&](Value each) {
         return !copies.contains(each) && isWalked(each);
       }))
    if (auto load = dyn_cast<LoadOp>(b.clone(*op, copies))) {
      load.removeAlignmentAttr();
      load.setShifted(false);
    }
  return copies.lookupOrDefault(value);
}

Values Visitor::reduce(Value axis, ArrayRef<ReduceKind> kinds) {
  Tiling tiling;
  tiling.capacity = countIndices(axis);
  // A vector of bytes, unless the window has fewer.
  tiling.lanes = tiling.simd = simd;
  while (value.getType().isInteger(1) && simd > 1 && tiling.lanes < 4 * simd &&
         2 * tiling.lanes <= tiling.capacity)
    tiling.lanes *= 2;
  auto window = WindowOp::create(b, axis);
  // A head is a short block, whose window starts before the row.
  Value first = b.max(window.getFirst(), getRange(axis).getBegin());
  Value range = RangeOp::create(b, first, b.add(window.getLast(), 1), tiling);
  auto strip =
      StripOp::create(b, SmallVector<Type>(kinds.size(), value.getType()),
                      range, tiling.lanes, 1);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(strip.getBody());
  copies.map(axis, strip.getAxis());
  Value copy = copyValue();
  YieldOp::create(b, llvm::map_to_vector(kinds, [&](ReduceKind kind) -> Value {
                    return ReduceOp::create(b, kind, copy, strip.getAxis());
                  }));
  return Values(strip.getResults());
}

Value Visitor::search(ArrayRef<Value> axes) {
  if (axes.size() < 2)
    return AnyOp::create(
        b, axes.empty() ? value : reduce(axes.front(), ReduceKind::Or).front());
  auto window = WindowOp::create(b, axes.front());
  return b
      .loop(window.getFirst(), b.add(window.getLast(), 1), b.index(1),
            b.constant(b.getBoolAttr(false)),
            [&](Value index, const Values &found) {
              copies.map(axes.front(), index);
              return b.update(b.negate(found.front()), found, [&] {
                return Values{search(axes.drop_front())};
              });
            })
      .front();
}

Values softmax::findExtremes(CodeBuilder &b, Value value,
                             const Variance &variance) {
  Visitor visitor(b, value, variance);
  if (visitor.walked.size() != 1 || variance.axesOf(value).size() != 1 ||
      value.getType().isInteger(1))
    return {};
  return visitor.reduce(visitor.walked.front(),
                        {ReduceKind::Min, ReduceKind::Max});
}

/// Each thread looks at its own, and they vote.
static Value searchFragments(CodeBuilder &b, MaybeOp op, Value worthwhile) {
  auto vote = [&]() -> Value {
    auto any = AnyOp::create(b, op.getCondition());
    any->setDiscardableAttrs(op->getDiscardableAttrDictionary());
    return any;
  };
  if (!worthwhile)
    return vote();
  Value found = b.choose(worthwhile, vote, [&] { return worthwhile; });
  // The question then has no other use, and can be left unasked.
  op.getConditionMutable().set(worthwhile);
  sinkInto(found.getDefiningOp<scf::IfOp>());
  return found;
}

Value softmax::searchInstances(MaybeOp op, Value worthwhile,
                               const Variance &variance) {
  CodeBuilder b(op);
  Visitor visitor(b, op.getCondition(), variance);
  auto search = [&] { return visitor.search(visitor.walked); };
  if (llvm::any_of(variance.axesOf(op.getCondition()),
                   [](Value axis) { return getTiling(axis).isFragments(); }))
    return searchFragments(b, op, worthwhile);
  Value found = worthwhile && !visitor.walked.empty()
                    ? b.choose(worthwhile, search, [&] { return worthwhile; })
                    : b.both(worthwhile, search());
  // A warp exchanges sums under the branch, so all of it must take that.
  for (Value axis : variance.axesOf(op.getCondition())) {
    const Tiling &tiling = getTiling(axis);
    int64_t workers = std::min(tiling.workers, kWarp / tiling.stride);
    if (workers > 1 && tiling.stride > 1)
      found = foldWorkers(b, Monoid::of(ReduceKind::Or, found.getType()),
                          {found}, workers, tiling.stride)
                  .getResult(0);
  }
  return found;
}
