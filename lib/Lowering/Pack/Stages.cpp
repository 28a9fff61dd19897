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

#include "Pack/Clear.h"
#include "Support/Buffers.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Schedule/Products.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// What a step knows of a block that is on its way.
enum Sight : uint8_t { Hidden, Masked, Clear };

/// A right factor, or a value that varies along the block alone.
struct Staged {
  Value value;
  /// The last has the lanes.
  Values axes;
  SmallVector<Tiling, 2> tilings;
  Value buffer;

  bool isFactor() const { return axes.size() == 2; }
};

class Stager {
public:
  Stager(SweepOp sweep, scf::IfOp guard);
  void run();

private:
  Tiling tileCopy(Value axis, int64_t lanes, int64_t workers, int64_t stride);
  void addFactor(Value half);
  void addColumnValues();
  /// `value`, with each axis in `copies` for one of its own.
  Value copy(Value value, IRMapping &copies);
  Value askGroup(Value condition);
  Value buildIsClear();
  Value buildIsVisible();
  void buildCopies(Value stage, bool isFull);
  Value lookAhead(Value stage);
  void readStage(Value stage);
  void carry(ValueRange first, ValueRange next);

  SweepOp sweep;
  scf::IfOp guard;
  LaunchOp launch;
  RangeOp range;
  Value block;
  Tiling tiling;
  Variance variance;
  CodeBuilder b;
  SmallVector<Staged, 0> staged;
  /// The bounds of the block that is copied, if it is whole.
  Value begin, end;
  /// Its number, and how many are whole.
  Value number, wholeBlocks;
};
} // namespace

Stager::Stager(SweepOp sweep, scf::IfOp guard)
    : sweep(sweep), guard(guard), launch(sweep->getParentOfType<LaunchOp>()),
      range(getRange(sweep.getOuter())), block(sweep.getAxis()),
      tiling(getTiling(block)), variance(launch), b(guard) {}

Tiling Stager::tileCopy(Value axis, int64_t lanes, int64_t workers,
                        int64_t stride) {
  int64_t size = axis == block ? tiling.getBlockSpan() : countIndices(axis);
  Tiling own = tileFragments(llvm::alignTo(size, lanes * workers), tiling.group,
                             lanes, workers, stride);
  own.whole = getTiling(axis).whole;
  return own;
}

/// The columns of the copy are the axis in which its source is contiguous.
void Stager::addFactor(Value half) {
  Values axes(variance.axesOf(half));
  auto load = half.getDefiningOp<LoadOp>();
  if ((axes.back() == block) != (load && isContiguous(load, block, variance)))
    std::swap(axes.front(), axes.back());
  // Eight threads copy a line of the cache, or half of two.
  Tiling columns = tileCopy(axes.back(), kCopiedElements, 4, 1);
  if (columns.copies % 2 == 0)
    columns = tileCopy(axes.back(), kCopiedElements, 8, 1);
  Tiling rows = tileCopy(axes.front(), 1, tiling.group / columns.workers,
                         columns.workers);
  // Spare rows start each panel in the banks after those of the panel before.
  Value buffer = allocateShared(
      launch, half.getType(),
      {tiling.stages, rows.copies * rows.workers + 8 / columns.workers,
       columns.copies * columns.workers * columns.lanes});
  staged.push_back({half, axes, {rows, columns}, buffer});
}

/// What all rows read from memory for each index of the block, such as the
/// statistics of a query in the gradient of the keys. One thread computes each.
void Stager::addColumnValues() {
  auto isOfColumn = [&](Value value) {
    return variance.axesOf(value) == ArrayRef(block);
  };
  auto hasRows = [&](Operation *user) {
    return llvm::any_of(variance.axesOf(user->getOperands()), isRows);
  };
  sweep.walk([&](Operation *op) {
    for (Value value : op->getResults()) {
      if (!isOfColumn(value) || llvm::none_of(value.getUsers(), hasRows) ||
          llvm::none_of(findSlice(op, isOfColumn), llvm::IsaPred<LoadOp>))
        continue;
      Tiling all = tileCopy(block, 1, tiling.group, 1);
      staged.push_back(
          {value,
           {block},
           {all},
           allocateShared(launch, value.getType(),
                          {tiling.stages, all.copies * all.workers})});
    }
  });
}

Value Stager::copy(Value value, IRMapping &copies) {
  auto varies = [&](Value each) {
    return llvm::any_of(variance.axesOf(each),
                        [&](Value axis) { return copies.contains(axis); });
  };
  // A mask may have a part that is the same for all blocks.
  auto needsCopy = [&](Value each) {
    return varies(each) ||
           guard->isAncestor(each.getParentBlock()->getParentOp());
  };
  if (needsCopy(value) && !copies.contains(value))
    cloneSlice(b, value.getDefiningOp(), copies, needsCopy);
  return copies.lookupOrDefault(value);
}

Value Stager::askGroup(Value condition) {
  auto maybe = MaybeOp::create(b, condition);
  maybe->setAttr(kOfGroup, b.getUnitAttr());
  return maybe;
}

Value Stager::buildIsClear() {
  auto narrow = [&](Value count) {
    return b.fold<arith::IndexCastOp>(b.getI32Type(), count);
  };
  Value isWhole = b.less(narrow(number), narrow(wholeBlocks));
  Facts facts = listFacts(guard.thenBlock());
  if (facts.empty())
    return isWhole;
  return b.choose(
      isWhole,
      [&] {
        IRMapping copies;
        copies.map(
            block,
            buildBlockRange(b, range, begin, end, /*isFull=*/true).getAxis());
        Value all;
        for (auto [fact, holds] : facts)
          all = b.both(all, holds ? copy(fact, copies)
                                  : b.negate(copy(fact, copies)));
        return b.negate(askGroup(b.negate(all)));
      },
      [&] { return isWhole; });
}

Value Stager::buildIsVisible() {
  Value exists = b.less(begin, range.getEnd());
  return b.choose(
      exists,
      [&] {
        IRMapping copies;
        copies.map(block,
                   buildBlockRange(b, range, begin, b.min(end, range.getEnd()))
                       .getAxis());
        return askGroup(
            copy(guard.getCondition().getDefiningOp<MaybeOp>().getCondition(),
                 copies));
      },
      [&] { return exists; });
}

void Stager::buildCopies(Value stage, bool isFull) {
  for (const Staged &each : staged) {
    IRMapping copies;
    Values indices{stage};
    for (auto [axis, copied] : llvm::zip(each.axes, each.tilings)) {
      Tiling own = copied;
      Value first = getRange(axis).getBegin(), last = getRange(axis).getEnd();
      if (axis == block) {
        std::tie(first, last) =
            std::pair(begin, isFull ? end : b.min(end, last));
        own.whole = isFull;
        own.full = isFull && own.copies * own.workers * own.lanes ==
                                 tiling.getBlockSpan();
      }
      indices.push_back(RangeOp::create(b, first, last, own));
      copies.map(axis, indices.back());
    }
    Value value = copy(each.value, copies);
    if (each.isFactor())
      StoreOp::create(b, value, each.buffer, indices)
          ->setAttr(AwaitOp::kStaged, b.getUnitAttr());
    else
      storePadded(b, value, each.buffer, {stage, b.sub(indices.back(), begin)});
  }
}

/// Starts the copies of the next block unless it is hidden, and gives its
/// sight.
Value Stager::lookAhead(Value stage) {
  auto get = [&](Sight sight) { return b.integer(sight, b.getI32Type()); };
  auto fetch = [&](Sight sight) {
    buildCopies(stage, /*isFull=*/sight == Clear);
    return get(sight);
  };
  return b.choose(
      buildIsClear(), [&] { return fetch(Clear); },
      [&] {
        return b.choose(
            buildIsVisible(), [&] { return fetch(Masked); },
            [&] { return get(Hidden); });
      });
}

void Stager::readStage(Value stage) {
  for (Staged &each : staged) {
    if (!each.isFactor()) {
      b.setInsertionPointToStart(guard.thenBlock());
      Value place = b.sub(block, WindowOp::create(b, block).getFirst());
      LoadOp load = loadPadded(b, each.buffer, {stage, place});
      load.setAlignment(tiling.lanes * getByteSize(load.getType()));
      each.value.replaceAllUsesWith(load);
      continue;
    }
    for (ContractOp contract : listOps<ContractOp>(guard)) {
      if (getWidenedHalf(contract.getRhs()) != each.value)
        continue;
      b.setInsertionPoint(contract);
      auto load =
          LoadOp::create(b, each.buffer, {stage, each.axes[0], each.axes[1]});
      load->setAttr(AwaitOp::kStaged, b.getUnitAttr());
      contract.getRhsMutable().set(
          b.fold<arith::ExtFOp>(contract.getType(), load.getResult()));
    }
  }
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
  SetVector<Value> factors;
  for (ContractOp contract : listOps<ContractOp>(sweep))
    if (Value half = getWidenedHalf(contract.getRhs());
        half && isRightFactor(half, variance))
      factors.insert(half);
  for (Value half : factors)
    addFactor(half);
  addColumnValues();

  // The state has the sight of each block on its way, and the stage to fill.
  CodeBuilder outside(range);
  int64_t lead = tiling.stages - 1, span = tiling.getBlockSpan();
  wholeBlocks =
      outside.div(outside.sub(range.getEnd(), range.getBegin()), span);
  range.getBeginMutable().set(outside.add(range.getBegin(), -lead * span));
  tiling.capacity = 0;
  range.setTilingAttr(b.getAttr<TilingAttr>(tiling));
  Value zero = outside.integer(0, b.getI32Type());
  Values first(tiling.stages, zero), state;
  for (Value value : first)
    state.push_back(sweep.getBody()->addArgument(value.getType(), b.getLoc()));
  Value free = state.pop_back_val(), sight = state.front();
  Value ready = lead == 1 ? b.binary<arith::XOrIOp>(free, b.add(zero, 1))
                          : b.select(b.equal(free, b.add(zero, lead)), zero,
                                     b.add(free, 1));
  auto toIndex = [&](Value stage) {
    return b.fold<arith::IndexCastUIOp>(b.getIndexType(), stage);
  };

  AwaitOp::create(b, lead - 1);
  auto window = WindowOp::create(b, block);
  number = window.getNumber();
  begin = b.add(window.getFirst(), lead * span);
  end = b.add(begin, span);
  state.erase(state.begin());
  state.append({lookAhead(toIndex(free)), ready});

  Operation *test = guard.getCondition().getDefiningOp();
  guard.getConditionMutable().set(b.less(b.add(zero, Hidden), sight));
  test->erase();
  // What the work shared with its test is now its own.
  Operation *work = &guard.thenBlock()->front();
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(sweep.getBody()->begin(), guard->getIterator())))
    if (llvm::is_contained(variance.axesOf(op.getResults()), block))
      op.moveBefore(work);
  Value isClear = b.equal(sight, b.add(zero, Clear));
  readStage(toIndex(ready));
  separateClearBlocks(sweep, guard, isClear);
  carry(first, state);
}

void softmax::stageFactors(SweepOp sweep) {
  if (getTiling(sweep.getOuter()).stages < 2)
    return;
  for (scf::IfOp guard : sweep.getOps<scf::IfOp>())
    if (guard.getCondition().getDefiningOp<MaybeOp>())
      return Stager(sweep, guard).run();
}
