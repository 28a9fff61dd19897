#include "Support/Fragments.h"

#include "Support/Steps.h"
#include "softmax/Schedule/Products.h"

using namespace mlir;
using namespace mlir::softmax;

Tiling softmax::tileFragments(int64_t size, int64_t threads, int64_t lanes,
                              int64_t workers, int64_t stride) {
  Tiling tiling;
  tiling.order = Order::Fragments;
  tiling.unrolled = true;
  tiling.group = threads;
  tiling.lanes = lanes;
  tiling.workers = workers;
  tiling.stride = stride;
  tiling.copies = size / lanes / workers;
  return tiling;
}

Tiling softmax::tileRows(int64_t rows, int64_t threads) {
  return tileFragments(rows, threads, 1, threads / kThreadsOfRow,
                       kThreadsOfRow);
}

Tiling softmax::tileColumns(int64_t columns, int64_t threads) {
  return tileFragments(columns, threads, 2, kThreadsOfRow, 1);
}

bool softmax::isRows(Value axis) {
  const Tiling &tiling = getTiling(axis);
  return tiling.isFragments() && tiling.lanes == 1 &&
         tiling.stride == kThreadsOfRow &&
         tiling.workers * tiling.stride == tiling.group;
}

bool softmax::isColumns(Value axis) {
  const Tiling &tiling = getTiling(axis);
  return tiling.isFragments() && tiling.lanes == 2 && tiling.stride == 1 &&
         tiling.workers == kThreadsOfRow;
}

SmallVector<SweepOp> softmax::listFragmentSweeps(LaunchOp launch) {
  return llvm::filter_to_vector(listOps<SweepOp>(launch), [](SweepOp sweep) {
    return isColumns(sweep.getOuter());
  });
}

bool softmax::isRightFactor(Value value, const Variance &variance) {
  ArrayRef<Value> axes = variance.axesOf(value);
  return axes.size() == 2 && llvm::all_of(axes, isColumns);
}

LoadOp softmax::getStagedFactor(ContractOp contract) {
  Value half = getWidenedHalf(contract.getRhs());
  auto load = half ? half.getDefiningOp<LoadOp>() : nullptr;
  return load && isStaged(load) ? load : nullptr;
}

RangeOp softmax::buildBlockRange(CodeBuilder &b, RangeOp range, Value begin,
                                 Value end, bool isFull) {
  Tiling tiling =
      tileColumns(getTiling(range).getBlockSpan(), getTiling(range).group);
  tiling.whole = tiling.full = isFull;
  return RangeOp::create(b, begin, end, tiling);
}
