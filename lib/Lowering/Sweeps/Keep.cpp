#include "Sweeps/Keep.h"

#include "Support/Buffers.h"
#include "Support/StridedView.h"

using namespace mlir;
using namespace mlir::softmax;

Keeper::Keeper(RangeOp range)
    : range(range), launch(range->getParentOfType<LaunchOp>()),
      tiling(getTiling(range)) {
  Variance variance(launch);
  for (SplitExpOp each : range->getBlock()->getOps<SplitExpOp>())
    if (!split && variance.varies(each.getScore(), range))
      split = each;
  for (OnlineOp each : range->getBlock()->getOps<OnlineOp>())
    if (!online && each.getAxis() == range && each.getBlock() &&
        (!split || (split.getMax() == each.getMax() &&
                    split.getScore() == each.getScore())))
      online = each;
  score = split ? split.getScore() : online ? online.getScore() : Value();
  if (score) {
    candidates.emplace_back(score, Values(variance.axesOf(score)));
    return;
  }
  // A gradient reads its max from memory, so it has neither op.
  for (Operation &op : *range->getBlock())
    if (op.hasTrait<OpTrait::Elementwise>() &&
        isa<FloatType>(op.getResult(0).getType()) &&
        isCostly(op.getResult(0), range, variance))
      candidates.emplace_back(op.getResult(0),
                              Values(variance.axesOf(op.getResult(0))));
}

Value Keeper::allocateSlots(Slots slots, bool isForIndices) {
  CodeBuilder b(launch);
  Value length = b.ceilDiv(range.getEnd(), tiling.fold);
  if (tiling.splits > 1)
    length = b.add(b.div(length, tiling.splits), tiling.lanes);
  // A lone worker's last block takes only what it has.
  Value count =
      isForIndices && tiling.order == Order::Contiguous
          ? length
          : b.mul(b.max(b.ceilDiv(length, tiling.getBlockSpan()), b.index(1)),
                  slots.perBlock);
  return allocateScratch(launch, score.getType(), b.add(count, slots.fixed),
                         getPaddedShape(otherAxes));
}

/// An output that can hold the exponentials in place of scratch, so that a long
/// row takes a third less of the cache. It may be the input, so nothing else
/// may need that again.
StoreOp Keeper::findSpareOutput(MutableArrayRef<Piece> sweeps) {
  if (!split || !online || sweeps.size() != 2 || tiling.once ||
      tiling.order != Order::Contiguous || !otherAxes.empty() ||
      range.getTrailing() || sweeps.front().loop->getNumResults() != 2)
    return nullptr;
  SmallVector<Operation *> writes;
  launch.walk([&](Operation *op) {
    if (isa<StoreOp, OfferOp>(op))
      writes.push_back(op);
  });
  auto store = writes.size() == 1 ? dyn_cast<StoreOp>(writes.front()) : nullptr;
  auto product =
      store ? store.getValue().getDefiningOp<arith::MulFOp>() : nullptr;
  IRMapping &copies = sweeps.back().copies;
  if (!product || store.getNontemporal() ||
      product.getLhs() != copies.lookupOrNull(split.getExp()))
    return nullptr;
  // The factor may need the input too, as at a label.
  Value base = copies.lookup(split.getBase());
  for (Operation *op : findSlice(product.getOperation(), [&](Value value) {
         return value.getDefiningOp() != base.getDefiningOp() &&
                value.getDefiningOp() != sweeps.front().loop;
       }))
    if (isa<LoadOp, SweepOp>(op))
      return nullptr;
  Value block = cast<SweepOp>(sweeps.back().loop).getAxis();
  return isContiguous(store, block, Variance(launch)) ? store : nullptr;
}

Values Keeper::locate(CodeBuilder &b, Value leading) {
  Values indices = getPlaces(b, otherAxes);
  indices.insert(indices.begin(), leading);
  return indices;
}

void Keeper::keep(MutableArrayRef<Piece> sweeps) {
  auto isShared = [&](Value value) {
    return llvm::count_if(sweeps, [&](Piece &piece) {
             return piece.copies.contains(value);
           }) > 1;
  };
  while (!split && !candidates.empty() && !isShared(candidates.back().first))
    candidates.pop_back();
  if (candidates.empty() || isPrivate(range.getEnd()))
    return;
  std::tie(score, otherAxes) = candidates.back();
  llvm::erase(otherAxes, range.getAxis());
  Value kept = split ? split.getExp() : score;
  Piece *first = llvm::find_if(sweeps, [&](Piece &piece) {
    return online ? piece.copies.contains(online.getOperation())
                  : piece.copies.contains(kept);
  });
  SmallVector<Piece *> later;
  for (Piece *piece = first; piece != sweeps.end(); ++piece)
    if (piece != first && piece->copies.contains(kept))
      later.push_back(piece);
  if (later.empty())
    return;

  StoreOp output = findSpareOutput(sweeps);
  Value values, bases;
  if (!output)
    values = allocateSlots(countValueSlots(tiling, range.getHead() != nullptr),
                           true);
  // A lone block's base is the row's max.
  if (split && online && !(tiling.once && tiling.workers * tiling.fold == 1))
    bases = allocateSlots(countBaseSlots(tiling), false);

  CodeBuilder b(range);
  auto locateValue = [&](Value block) {
    if (!output)
      return locate(b, SlotOp::create(b, block));
    return llvm::map_to_vector<4>(output.getIndices(), [&](Value index) {
      return getRange(index) ? block : index;
    });
  };
  auto locateBase = [&](Value block) {
    Value number = WindowOp::create(b, block).getNumber();
    return locate(b, b.add(b.mul(number, tiling.group),
                           b.rem(launch.getWorker(), tiling.group)));
  };
  auto describe = [&](auto access) {
    access.setPadded(!output);
    // A worker's tile of slots is one aligned vector.
    int64_t lanes = tiling.lanes * llvm::product_of(getPaddedShape(otherAxes));
    if (output)
      access.setAlignment(output.getAlignment());
    else if (tiling.order == Order::Interleaved)
      access.setAlignment(
          std::min<int64_t>(16, lanes * getByteSize(score.getType())));
    return access;
  };
  Value buffer = output ? output.getBuffer() : values;

  Value block = first->copies.lookup(range.getAxis());
  Value value = first->copies.lookupOrNull(kept);
  if (split && online) {
    auto copy = cast<OnlineOp>(first->copies.lookup(online.getOperation()));
    b.setInsertionPointAfter(copy);
    auto own = SplitExpOp::create(b, copy.getScore(), copy.getMax(),
                                  split.getBitsAttr());
    describe(StoreOp::create(b, own.getExp(), buffer, locateValue(block)));
    if (bases)
      storePadded(b, own.getBase(), bases, locateBase(block));
  } else {
    b.setInsertionPointAfterValue(value);
    describe(StoreOp::create(b, value, buffer, locateValue(block)));
  }

  for (Piece *piece : later) {
    block = piece->copies.lookup(range.getAxis());
    value = piece->copies.lookup(kept);
    b.setInsertionPoint(value.getDefiningOp());
    value.replaceAllUsesWith(
        describe(LoadOp::create(b, buffer, locateValue(block))));
    if (auto copy = split ? value.getDefiningOp<SplitExpOp>() : nullptr)
      copy.getBase().replaceAllUsesWith(
          bases ? loadPadded(b, bases, locateBase(block))
                : Value(copy.getMax()));
  }
}
