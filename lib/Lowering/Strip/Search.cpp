#include "Strip/Search.h"

#include "Support/Combine.h"
#include "Support/Slices.h"
#include "Support/Steps.h"

using namespace mlir;
using namespace mlir::softmax;

/// The axes that are walked, and not in registers throughout.
static Values listWalkedAxes(MaybeOp op, const Variance &variance) {
  return llvm::filter_to_vector<4>(
      variance.axesOf(op.getCondition()),
      [](Value axis) { return !getTiling(axis).unrolled; });
}

bool softmax::canSearch(MaybeOp op, const Variance &variance) {
  return llvm::all_of(variance.axesOf(op.getCondition()), [](Value axis) {
    const Tiling &tiling = getTiling(axis);
    return tiling.unrolled ? tiling.lanes == 1
                           : tiling.workers * tiling.fold == 1;
  });
}

namespace {
class Search {
public:
  Search(MaybeOp op, const Variance &variance);
  /// Searches `axes`, with the others at the indices that they were given.
  Value build(ArrayRef<Value> axes);

  CodeBuilder b;
  /// The last gets lanes.
  Values walked;

private:
  Value copyCondition();
  Value searchByVectors(Value first, Value end, Value axis);

  Value condition;
  const Variance &variance;
  IRMapping copies;
  int64_t simd = 1;
};
} // namespace

Search::Search(MaybeOp op, const Variance &variance)
    : b(op), walked(listWalkedAxes(op, variance)), condition(op.getCondition()),
      variance(variance) {
  for (RangeOp range : listOps<RangeOp>(op->getParentOfType<LaunchOp>()))
    simd = std::max(simd, getTiling(range).simd);
  auto loads = llvm::filter_to_vector(
      findSlice(op.getOperation(),
                [&](Value value) { return !getRange(value) && !variance.axesOf(value).empty(); }),
      llvm::IsaPred<LoadOp>);
  auto countGathers = [&](Value axis) {
    return llvm::count_if(loads, [&](Operation *load) {
      return variance.varies(load->getResult(0), axis) &&
             !isContiguous(cast<LoadOp>(load), axis, variance);
    });
  };
  if (walked.size() > 1 &&
      countGathers(walked.front()) < countGathers(walked.back()))
    std::swap(walked.front(), walked.back());
}

Value Search::copyCondition() {
  auto isWalked = [&](Value value) {
    return llvm::any_of(walked, [&](Value axis) {
      return variance.varies(value, axis);
    });
  };
  if (isWalked(condition))
    cloneSlice(b, condition.getDefiningOp(), copies, isWalked);
  return copies.lookupOrDefault(condition);
}

Value Search::searchByVectors(Value first, Value end, Value axis) {
  Tiling tiling;
  tiling.capacity = getTiling(axis).block;
  tiling.simd = simd;
  // A vector of bytes.
  tiling.lanes = simd == 1 ? 1 : 4 * simd;
  while (tiling.lanes > std::max(simd, tiling.capacity))
    tiling.lanes /= 2;
  auto strip = StripOp::create(b, b.getI1Type(),
                               RangeOp::create(b, first, end, tiling).getAxis(),
                               tiling.lanes, 1);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(strip.getBody());
  copies.map(axis, strip.getAxis());
  Value any =
      ReduceOp::create(b, ReduceKind::Or, copyCondition(), strip.getAxis());
  YieldOp::create(b, any);
  return strip.getResult(0);
}

Value Search::build(ArrayRef<Value> axes) {
  if (axes.empty())
    return AnyOp::create(b, copyCondition());
  auto window = WindowOp::create(b, axes.front());
  Value first = window.getFirst(), end = b.add(window.getLast(), 1);
  if (axes.size() == 1)
    return AnyOp::create(b, searchByVectors(first, end, axes.front()));
  return b
      .loop(first, end, b.index(1), b.constant(b.getBoolAttr(false)),
            [&](Value index, const Values &found) {
              copies.map(axes.front(), index);
              return b.update(b.negate(found.front()), found, [&] {
                return Values{build(axes.drop_front())};
              });
            })
      .front();
}

Value softmax::searchInstances(MaybeOp op, Value worthwhile,
                               const Variance &variance) {
  Search search(op, variance);
  CodeBuilder &b = search.b;
  Value found;
  if (!worthwhile || search.walked.empty())
    found = b.both(worthwhile, search.build(search.walked));
  else
    found = b.choose(
        worthwhile, [&] { return search.build(search.walked); },
        [&] { return worthwhile; });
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
