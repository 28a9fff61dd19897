// Copies the factors of tiled products into buffers of their own, which is
// where their strides and narrow types end:
//
//                                    store q, Q[d, i]
//   sweep block in j {               sweep block in j {
//     contract q, k over d     =>      store k, K[block, d]
//   }                                  contract Q[d, i], K[block, d] over d
//                                    }
//
// One copy of a block's factor then serves all strips of the other.

#include "Pack/Panels.h"
#include "Support/Buffers.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Lowering/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_PACKPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Packer {
public:
  explicit Packer(SweepOp sweep);
  void run();

private:
  bool isInSweep(Value value) {
    return sweep.getRegion().isAncestor(value.getParentRegion());
  }
  Stash packForAllBlocks(Value factor);
  Stash packForBlock(Value factor);
  void prefetchNextBlock(CodeBuilder &b, Block &body, Value axis);

  SweepOp sweep;
  LaunchOp launch;
  Variance variance;
  /// The axis with lanes.
  Value across;
  /// The test that skips a block, if it has one, and where its work starts.
  scf::IfOp branch;
  Operation *work;
};
} // namespace

Packer::Packer(SweepOp sweep)
    : sweep(sweep), launch(sweep->getParentOfType<LaunchOp>()),
      variance(launch) {
  for (RangeOp range : sweep->getBlock()->getOps<RangeOp>())
    if (getTiling(range).order == Order::Masked)
      across = range;
  // A branch that holds every product can hold their copies too.
  for (scf::IfOp each : sweep.getOps<scf::IfOp>())
    if (each.getCondition().getDefiningOp<MaybeOp>() &&
        listOps<ContractOp>(each).size() == listOps<ContractOp>(sweep).size())
      branch = each;
  work = &(branch ? branch.thenBlock() : sweep.getBody())->front();
}

Stash Packer::packForAllBlocks(Value factor) {
  Stash stash(launch, factor.getType(), variance.axesOf(factor));
  CodeBuilder b(sweep);
  stash.store(b, factor);
  return stash;
}

void Packer::prefetchNextBlock(CodeBuilder &b, Block &body, Value axis) {
  for (LoadOp load : llvm::to_vector(body.getOps<LoadOp>())) {
    if (!llvm::is_contained(load.getIndices(), axis))
      continue;
    Values indices(load.getIndices());
    llvm::replace(indices, axis, b.add(axis, getTiling(axis).block));
    PrefetchOp::create(b, load.getBuffer(), indices, /*write=*/false);
  }
}

/// The copy runs by vectors, along the axis in which its source is contiguous.
Stash Packer::packForBlock(Value factor) {
  auto varies = [&](Value value) {
    return !getRange(value) && !variance.axesOf(value).empty();
  };
  Value block = sweep.getAxis();
  Values axes(variance.axesOf(factor));
  llvm::erase(axes, block);
  bool runsAlongBlock = llvm::any_of(
      findSlice(factor.getDefiningOp(), varies), [&](Operation *op) {
        return isa<LoadOp>(op) &&
               isContiguous(cast<LoadOp>(op), block, variance) &&
               variance.axesOf(op->getResult(0)).size() > 1;
      });
  axes.insert(runsAlongBlock ? axes.end() : axes.begin(), block);
  Stash stash(launch, factor.getType(), axes);

  CodeBuilder b(work);
  Values places = getPlaces(b, axes);
  IRMapping copies;
  for (Value axis : axes) {
    auto strip =
        StripOp::create(b, TypeRange(), axis,
                        axis == axes.back() ? getTiling(across).simd : 1, 1);
    copies.map(axis, strip.getAxis());
    b.setInsertionPointToEnd(strip.getBody());
    b.setInsertionPoint(YieldOp::create(b));
  }
  cloneSlice(b, factor.getDefiningOp(), copies, varies);
  for (Value &place : places)
    place = getRange(place)
                ? copies.lookup(place)
                : b.clone(*place.getDefiningOp(), copies)->getResult(0);
  storePadded(b, copies.lookup(factor), stash.getBuffer(), places);
  prefetchNextBlock(b, *b.getInsertionBlock(), copies.lookup(block));
  return stash;
}

void Packer::run() {
  DenseMap<Value, std::optional<Stash>> packed;
  for (ContractOp contract : listOps<ContractOp>(sweep)) {
    if (!across || !isTiledProduct(contract, variance))
      continue;
    for (OpOperand &use : contract->getOpOperands().take_front(2)) {
      Value factor = use.get();
      auto load = factor.getDefiningOp<LoadOp>();
      bool hasLanes = variance.varies(factor, across);
      if ((hasLanes && isInSweep(factor)) || (load && load.getPadded()))
        continue;
      std::optional<Stash> &stash = packed[factor];
      if (!stash)
        stash =
            isInSweep(factor) ? packForBlock(factor) : packForAllBlocks(factor);
      CodeBuilder b(contract);
      use.set(stash->load(b));
    }
  }
  if (!branch || packed.empty())
    return;
  // The test is asked again after the copies, where strips can answer it.
  CodeBuilder b(work);
  Value again = b.clone(*branch.getCondition().getDefiningOp())->getResult(0);
  auto inner = scf::IfOp::create(b, again, /*withElseRegion=*/false);
  inner.thenBlock()->getOperations().splice(
      inner.thenBlock()->begin(), work->getBlock()->getOperations(),
      work->getIterator(), branch.thenYield()->getIterator());
}

static LogicalResult pack(LaunchOp launch) {
  for (SweepOp sweep : listOps<SweepOp>(launch))
    if (getTiling(sweep.getOuter()).products)
      Packer(sweep).run();
  for (RangeOp range : listOps<RangeOp>(launch))
    if (range.getPanels()) {
      range.setPanels(false);
      usePanels(launch, range);
    }
  return success();
}

namespace {
struct PackPass : softmax::impl::PackPassBase<PackPass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(getOperation(), Step::Decompose, Step::Decompose,
                               pack)))
      signalPassFailure();
  }
};
} // namespace
