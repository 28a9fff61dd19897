#include "Pack/Pairs.h"

#include "Support/Products.h"
#include "Support/Slices.h"
#include "Support/Steps.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Scratch that holds bf16 along its last axis, and the same bytes as f32.
struct PairStash {
  PairStash(LaunchOp launch, Values axes);

  Value load(CodeBuilder &b, Value pairs, bool isPadded) const {
    Values places = getPlaces(b, ArrayRef(axes).drop_back());
    places.push_back(pairs);
    LoadOp load = loadPadded(b, paired, places);
    load.setPadded(isPadded);
    return load;
  }

  Values axes;
  Value halves, paired;
};

class Pairer {
public:
  Pairer(ContractOp contract, SweepOp sweep, Operation *work);
  bool isPossible();
  void run();

private:
  Value pairOfQuery(Value half);
  Value pairAlongDepth(Value half);
  Value pairAlongBlock(Value half);
  Value copy(Value half, IRMapping &axes);

  ContractOp contract;
  SweepOp sweep;
  Operation *work;
  LaunchOp launch;
  Variance variance;
  CodeBuilder b;
  /// The summed axis, its first index and its length, and the axis of pairs.
  Value axis, first, length, pairs;
};
} // namespace

PairStash::PairStash(LaunchOp launch, Values axes) : axes(std::move(axes)) {
  CodeBuilder b(launch);
  SmallVector<int64_t> shape = getPaddedShape(this->axes);
  // Rows then stay whole lines of the cache.
  shape.back() = llvm::alignTo(shape.back(), 32);
  halves = allocateScratch(launch, b.getBF16Type(), b.index(shape.front()),
                           ArrayRef(shape).drop_front());
  auto view = halves.getDefiningOp<memref::ViewOp>();
  b.setInsertionPointAfter(view);
  shape.back() /= 2;
  paired = memref::ViewOp::create(b, MemRefType::get(shape, b.getF32Type()),
                                  view.getSource(), view.getByteShift(),
                                  ValueRange());
}

Pairer::Pairer(ContractOp contract, SweepOp sweep, Operation *work)
    : contract(contract), sweep(sweep), work(work),
      launch(sweep->getParentOfType<LaunchOp>()), variance(launch), b(contract),
      axis(contract.getAxis()) {}

bool Pairer::isPossible() {
  if (contract.getWhere() || !isTiledProduct(contract, variance) ||
      isQueries(axis) ||
      (axis != sweep.getAxis() &&
       !(getTiling(axis).whole && getTiling(axis).lanes % 2 == 0)))
    return false;
  return llvm::all_of(contract->getOperands().take_front(2), [&](Value factor) {
    Value half = getWidenedBF16(factor);
    return half && factor.getType().isF32() &&
           variance.axesOf(half).size() == 2;
  });
}

Value Pairer::copy(Value half, IRMapping &axes) {
  cloneSlice(b, half.getDefiningOp(), axes, [&](Value value) {
    return !getRange(value) && !variance.axesOf(value).empty();
  });
  return axes.lookup(half);
}

/// A query's factor is stored as it lies, and each load takes two.
Value Pairer::pairOfQuery(Value half) {
  PairStash stash(launch, Values(variance.axesOf(half)));
  bool isOfBlock = variance.varies(half, sweep.getAxis());
  b.setInsertionPoint(sweep);
  if (isOfBlock)
    b.setInsertionPointAfterValue(half);
  storePadded(b, half, stash.halves, getPlaces(b, stash.axes));
  b.setInsertionPoint(contract);
  if (isOfBlock) {
    // The partner of an odd block's last index.
    storePadded(b, b.real(0, half.getType()), stash.halves,
                {getPlaces(b, stash.axes.front()).front(), length});
    Value factor =
        llvm::is_contained(half.getUsers(), contract.getLhs().getDefiningOp())
            ? contract.getLhs()
            : contract.getRhs();
    // A sum that is taken again needs no stash of its own.
    for (OpOperand &use : llvm::make_early_inc_range(factor.getUses()))
      if (use.getOwner()->getBlock() != contract->getBlock()) {
        CodeBuilder inside(use.getOwner());
        use.set(inside.fold<arith::ExtFOp>(
            factor.getType(),
            loadPadded(inside, stash.halves, getPlaces(inside, stash.axes))
                .getResult()));
      }
  }
  return stash.load(b, pairs, /*isPadded=*/true);
}

/// Its pairs are neighbours, but only a copy is known to keep them aligned.
Value Pairer::pairAlongDepth(Value half) {
  PairStash stash(launch, {sweep.getAxis(), axis});
  b.setInsertionPoint(work);
  IRMapping copies;
  enterStrip(b, sweep.getAxis(), copies, 1);
  enterStrip(b, axis, copies, getTiling(axis).lanes, 1, /*masked=*/true);
  Value row = b.sub(copies.lookup(sweep.getAxis()), first);
  storePadded(b, copy(half, copies), stash.halves, {row, copies.lookup(axis)});
  b.setInsertionPoint(contract);
  return stash.load(b, pairs, /*isPadded=*/false);
}

Value Pairer::pairAlongBlock(Value half) {
  b.setInsertionPoint(contract);
  Type word = b.getI32Type();
  auto getBits = [&](Value place) {
    IRMapping copies;
    copies.map(axis, b.add(first, place));
    return b.fold<arith::ExtUIOp>(
        word, b.bitcast(copy(half, copies), b.getI16Type()));
  };
  Value even = b.mul(pairs, 2), odd = b.add(even, 1),
        exists = b.less(odd, length);
  Value low = getBits(even), high = getBits(b.select(exists, odd, even));
  high = b.binary<arith::ShLIOp>(high, b.integer(16, word));
  return b.bitcast(b.either(low, b.select(exists, high, b.integer(0, word))),
                   b.getF32Type());
}

void Pairer::run() {
  Value block = sweep.getAxis();
  b.setInsertionPointToStart(sweep.getBody());
  auto window = WindowOp::create(b, block);
  first = window.getFirst();
  length = b.sub(b.add(window.getLast(), 1), first);
  Tiling tiling;
  tiling.capacity = llvm::divideCeilSigned(countIndices(axis), 2);
  tiling.products = true;
  if (axis != block)
    b.setInsertionPoint(sweep);
  pairs = RangeOp::create(
      b, b.index(0),
      b.ceilDiv(axis == block ? length : getRange(axis).getEnd(), 2), tiling);

  Values factors;
  for (Value factor : contract->getOperands().take_front(2)) {
    Value half = getWidenedBF16(factor);
    factors.push_back(llvm::any_of(variance.axesOf(half), isQueries)
                          ? pairOfQuery(half)
                      : axis == block ? pairAlongBlock(half)
                                      : pairAlongDepth(half));
  }
  contract->setOperands({factors[0], factors[1], pairs});
  contract->setAttr(ContractOp::kPairs, b.getUnitAttr());
}

void softmax::pairProducts(SweepOp sweep, Operation *work) {
  for (ContractOp contract : listOps<ContractOp>(sweep))
    if (Pairer pairer(contract, sweep, work); pairer.isPossible())
      pairer.run();
}
