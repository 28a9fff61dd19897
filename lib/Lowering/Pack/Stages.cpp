// Each step of the sweep starts the copies for a later block, and then works on
// one whose copies have arrived:
//
//   sweep block in j {             sweep block in (j, from one block earlier)
//     if maybe seen {                  carry(visible = false, free = 0) {
//       contract q, k over d   =>    await
//     }                              next = maybe seen, in the block after
//   }                                if next: store k, K[free, after, d]
//                                    if visible:
//                                      contract q, K[1 - free, block, d] over d
//                                    yield next, 1 - free
//                                  }
//
// So a hidden block is not read, and one barrier a step orders everything.

#include "Pack/Stages.h"

#include "Support/Buffers.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Schedule/Products.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Stager {
public:
  Stager(SweepOp sweep, scf::IfOp guard);
  void run();

private:
  Value allocate(Type element, ArrayRef<int64_t> shape);
  /// A range for copies, whose tiles go to `workers` threads `stride` apart.
  Value buildCopyRange(Value axis, int64_t size, int64_t lanes, int64_t workers,
                       int64_t stride);
  /// `value`, with each axis in `copies` for one of its own.
  Value copy(Value value, IRMapping &copies);
  void stageFactor(Value half, ArrayRef<ContractOp> users);
  SmallVector<Value> listColumnValues();
  Value stageColumnValue(Value value);
  void carry(ValueRange first, ValueRange next);

  SweepOp sweep;
  scf::IfOp guard;
  LaunchOp launch;
  RangeOp range;
  Value block;
  Tiling tiling;
  Variance variance;
  /// Builds the copies.
  CodeBuilder b;
  /// The bounds of the block that is copied, the stage that it goes to, and the
  /// stage that is read.
  Value begin, end, free, ready;
};
} // namespace

Stager::Stager(SweepOp sweep, scf::IfOp guard)
    : sweep(sweep), guard(guard), launch(sweep->getParentOfType<LaunchOp>()),
      range(getRange(sweep.getOuter())), block(sweep.getAxis()),
      tiling(getTiling(block)), variance(launch), b(guard) {}

Value Stager::allocate(Type element, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> all{tiling.stages};
  llvm::append_range(all, shape);
  return allocateShared(launch, element, all);
}

Value Stager::buildCopyRange(Value axis, int64_t size, int64_t lanes,
                             int64_t workers, int64_t stride) {
  Tiling own = tileColumns(size, tiling.group);
  std::tie(own.lanes, own.workers, own.stride) =
      std::tuple(lanes, workers, stride);
  own.copies = llvm::divideCeilSigned(size, lanes * workers);
  if (axis == block)
    return RangeOp::create(b, begin, end, own);
  own.whole = getTiling(axis).whole;
  return RangeOp::create(b, getRange(axis).getBegin(), getRange(axis).getEnd(),
                         own);
}

Value Stager::copy(Value value, IRMapping &copies) {
  auto varies = [&](Value each) {
    return llvm::any_of(variance.axesOf(each),
                        [&](Value axis) { return copies.contains(axis); });
  };
  if (varies(value))
    cloneSlice(b, value.getDefiningOp(), copies, varies);
  return copies.lookupOrDefault(value);
}

/// The columns of the copy are the axis in which its source is contiguous.
void Stager::stageFactor(Value half, ArrayRef<ContractOp> users) {
  Values axes(variance.axesOf(half));
  if (axes.front() != block)
    std::swap(axes.front(), axes.back());
  auto load = half.getDefiningOp<LoadOp>();
  if (load && isContiguous(load, block, variance))
    std::swap(axes.front(), axes.back());
  auto count = [&](Value axis) {
    return axis == block ? tiling.getBlockSpan() : countIndices(axis);
  };
  // Eight threads copy a line of the cache, or half of two.
  int64_t width = llvm::alignTo(count(axes[1]), 4 * kCopiedElements);
  int64_t inRow = width % (8 * kCopiedElements) == 0 ? 8 : 4;
  Value rows =
      buildCopyRange(axes[0], count(axes[0]), 1, tiling.group / inRow, inRow);
  Value columns = buildCopyRange(axes[1], width, kCopiedElements, inRow, 1);
  // Spare rows start each panel in the banks after those of the panel before.
  Value buffer =
      allocate(half.getType(), {countIndices(rows) + 8 / inRow, width});
  IRMapping copies;
  copies.map(axes, Values{rows, columns});
  StoreOp::create(b, copy(half, copies), buffer, {free, rows, columns})
      ->setAttr(AwaitOp::kStaged, b.getUnitAttr());

  for (ContractOp contract : users) {
    CodeBuilder here(contract);
    auto staged = LoadOp::create(here, buffer, {ready, axes[0], axes[1]});
    staged->setAttr(AwaitOp::kStaged, b.getUnitAttr());
    contract.getRhsMutable().set(
        here.fold<arith::ExtFOp>(contract.getType(), staged.getResult()));
  }
}

/// What all rows read from memory for each index of the block, such as the
/// statistics of a query in the gradient of the keys.
SmallVector<Value> Stager::listColumnValues() {
  auto isOfColumn = [&](Value value) {
    return variance.axesOf(value) == ArrayRef(block);
  };
  SmallVector<Value> values;
  sweep.walk([&](Operation *op) {
    for (Value value : op->getResults())
      if (isOfColumn(value) &&
          llvm::any_of(value.getUsers(),
                       [&](Operation *user) {
                         Values axes = variance.axesOf(user->getOperands());
                         return llvm::any_of(axes, isRows);
                       }) &&
          llvm::any_of(findSlice(op, isOfColumn), llvm::IsaPred<LoadOp>))
        values.push_back(value);
  });
  return values;
}

/// One thread computes each.
Value Stager::stageColumnValue(Value value) {
  Value all = buildCopyRange(block, tiling.getBlockSpan(), 1, tiling.group, 1);
  Value buffer = allocate(value.getType(), countIndices(all));
  IRMapping copies;
  copies.map(block, all);
  storePadded(b, copy(value, copies), buffer, {free, b.sub(all, begin)});

  CodeBuilder here(&guard.thenBlock()->front());
  LoadOp load = loadPadded(here, buffer, {ready, getPlaces(here, block)[0]});
  load.setAlignment(tiling.lanes * getByteSize(value.getType()));
  return load;
}

void Stager::carry(ValueRange first, ValueRange next) {
  Values carried(sweep.getCarried());
  llvm::append_range(carried, first);
  b.setInsertionPoint(sweep);
  auto longer = SweepOp::create(b, ValueRange(carried).getTypes(),
                                sweep.getOuter(), carried);
  longer.getRegion().takeBody(sweep.getRegion());
  Operation *yield = longer.getBody()->getTerminator();
  yield->insertOperands(yield->getNumOperands(), next);
  sweep.replaceAllUsesWith(longer.getResults().drop_back(first.size()));
  sweep.erase();
}

void Stager::run() {
  auto test = guard.getCondition().getDefiningOp<MaybeOp>();
  llvm::MapVector<Value, SmallVector<ContractOp>> factors;
  for (ContractOp contract : listOps<ContractOp>(sweep))
    if (Value half = getWidenedHalf(contract.getRhs());
        half && isRightFactor(half, variance))
      factors[half].push_back(contract);
  SmallVector<Value> columnValues = listColumnValues();

  // The state says which of the blocks on their way are visible.
  CodeBuilder outside(range);
  int64_t lead = tiling.stages - 1, span = tiling.getBlockSpan();
  range.getBeginMutable().set(outside.add(range.getBegin(), -lead * span));
  Values first(lead, outside.constant(b.getBoolAttr(false))), state;
  first.push_back(outside.integer(0, b.getI32Type()));
  for (Value value : first)
    state.push_back(sweep.getBody()->addArgument(value.getType(), b.getLoc()));
  Value stage = state.pop_back_val(), zero = first.back();
  Value following =
      lead == 1 ? b.binary<arith::XOrIOp>(stage, b.add(zero, 1))
                : b.select(b.equal(stage, b.add(zero, lead)), zero, b.add(stage, 1));
  free = b.fold<arith::IndexCastUIOp>(b.getIndexType(), stage);
  ready = b.fold<arith::IndexCastUIOp>(b.getIndexType(), following);

  AwaitOp::create(b, lead - 1);
  begin = b.add(WindowOp::create(b, block).getFirst(), lead * span);
  end = b.min(b.add(begin, span), range.getEnd());
  Value isVisible = b.less(begin, range.getEnd());
  isVisible =
      b.update(isVisible, {isVisible}, [&] {
         IRMapping copies;
         copies.map(block, buildBlockRange(b, range, begin, end).getAxis());
         auto ahead = MaybeOp::create(b, copy(test.getCondition(), copies));
         ahead->setAttr(kOfGroup, b.getUnitAttr());
         return Values{ahead};
       }).front();
  Operation *work = &guard.thenBlock()->front();
  Values loaded;
  b.when(isVisible, [&] {
    for (auto &[half, users] : factors)
      stageFactor(half, users);
    for (Value value : columnValues)
      loaded.push_back(stageColumnValue(value));
  });

  guard.getConditionMutable().set(state.front());
  test.erase();
  // What the work shared with its test is now its own.
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(sweep.getBody()->begin(), guard->getIterator())))
    if (llvm::is_contained(variance.axesOf(op.getResults()), block))
      op.moveBefore(work);
  for (auto [value, load] : llvm::zip(columnValues, loaded))
    value.replaceAllUsesWith(load);
  state.erase(state.begin());
  state.append({isVisible, following});
  carry(first, state);
}

void softmax::stageFactors(SweepOp sweep) {
  if (getTiling(sweep.getOuter()).stages < 2)
    return;
  for (scf::IfOp guard : sweep.getOps<scf::IfOp>())
    if (guard.getCondition().getDefiningOp<MaybeOp>())
      return Stager(sweep, guard).run();
}
