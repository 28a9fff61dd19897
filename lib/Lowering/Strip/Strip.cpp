// Narrows each axis that is too long for the registers, outermost first:
//
//   m = max x over block         m = strip t in block { max x over t }
//   d = sum exp(x - m)     =>    d = strip t in block { sum exp(x - m) over t }

#include "Strip/Bounds.h"
#include "Strip/Search.h"
#include "Strip/Stashes.h"
#include "Support/Cut.h"
#include "Support/Products.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Lowering/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_STRIPPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// The terms of a product that one step adds. Few enough steps are then left
/// that a branch predictor learns the loop's end.
static constexpr int64_t kTermsPerStep = 4;

/// Whether `access` runs along `axis` in memory while its lanes lie across it.
static bool transposes(AccessOpInterface access, Value axis,
                       const Variance &variance) {
  return isContiguous(access, axis, variance) &&
         llvm::any_of(variance.axesOf(access.getIndices()), [&](Value other) {
           return other != axis && getTiling(other).lanes >= kQuad;
         });
}

namespace {
/// The operands of a `softmax.strip`.
struct StripShape {
  int64_t lanes, copies;
  bool masked;
};
} // namespace

static bool isStripWithLanes(Value axis) {
  auto strip = dyn_cast<StripOp>(axis.getParentRegion()->getParentOp());
  return strip && strip.getAxis() == axis && strip.getLanes() > 1;
}

/// For a strip that is to hold `ops`, in a launch with tiled products.
static StripShape shapeAmongProducts(Value axis, ArrayRef<Operation *> ops,
                                     const Variance &variance) {
  const Tiling &tiling = getTiling(axis);
  ContractOp summed, tiled;
  bool takesLanes = tiling.lanes > 1, isTransposed = false, gathers = false;
  for (Operation *op : ops) {
    takesLanes &=
        llvm::none_of(variance.axesOf(getInputs(op)), isStripWithLanes);
    auto load = dyn_cast<LoadOp>(op);
    isTransposed |=
        load && isa<BlockArgument>(axis) && transposes(load, axis, variance);
    op->walk([&](LoadOp inner) {
      gathers |=
          variance.varies(inner, axis) && !isContiguous(inner, axis, variance);
    });
    op->walk([&](ContractOp contract) {
      if (isTiledProduct(contract, variance))
        (contract.getAxis() == axis ? summed : tiled) = contract;
    });
  }
  if (summed)
    return {1, summed.getWhere() ? 1 : kTermsPerStep, false};
  if (tiling.order == Order::Masked)
    return {tiling.lanes, tiling.copies, true};
  if (!takesLanes)
    return tiled ? StripShape{1, kProductRows, true}
                 : StripShape{1, isTransposed ? kQuad : tiling.copies, false};
  if (!tiling.products)
    return {tiling.lanes, tiling.copies, false};
  // The rows of a strip of queries give a block's scores enough to overlap, and
  // a factor that is transposed on its way needs the registers.
  return (tiled && !gathers) || tiling.block == 0
             ? StripShape{tiling.lanes, 1, true}
             : StripShape{tiling.simd, 1, false};
}

/// Such a store takes four indices at a time through a transposition.
static bool storesRowsOfTile(Value axis, ArrayRef<Operation *> ops) {
  const Tiling &tiling = getTiling(axis);
  if (tiling.order != Order::Contiguous || tiling.lanes > 1)
    return false;
  Variance variance(axis.getParentRegion()->getParentOfType<LaunchOp>());
  return llvm::any_of(ops, [&](Operation *op) {
    auto store = dyn_cast<StoreOp>(op);
    return store && transposes(store, axis, variance);
  });
}

static void cutIntoStrips(Value axis, bool hasProducts) {
  const Tiling &tiling = getTiling(axis);
  auto launch = axis.getParentRegion()->getParentOfType<LaunchOp>();
  cut(axis,
      [&](CodeBuilder &b, TypeRange results,
          ArrayRef<Operation *> ops) -> Operation * {
        StripShape shape{tiling.lanes, tiling.copies,
                         tiling.order == Order::Masked};
        if (hasProducts)
          shape = shapeAmongProducts(axis, ops, Variance(launch));
        else if (storesRowsOfTile(axis, ops))
          shape.copies = kQuad;
        return StripOp::create(b, results, axis, shape.lanes, shape.copies,
                               shape.masked);
      });
  eraseUnused(axis);
}

static void answerMaybes(LaunchOp launch) {
  SmallVector<MaybeOp> ops = listOps<MaybeOp>(launch);
  if (ops.empty())
    return;
  Variance variance(launch);
  SmallVector<scf::IfOp> branches;
  for (MaybeOp op : ops) {
    bool guardsProduct =
        llvm::any_of(variance.axesOf(op.getCondition()),
                     [](Value axis) { return getTiling(axis).isFragments(); });
    for (Operation *user : op->getUsers())
      if (auto branch = dyn_cast<scf::IfOp>(user)) {
        branches.push_back(branch);
        guardsProduct |= !listOps<ContractOp>(branch).empty();
      }
    bool searches = guardsProduct && canSearch(op, variance);
    auto [answer, coversAll] = answerFromBounds(op, variance, searches);
    CodeBuilder b(op);
    if (searches && !coversAll)
      answer = searchInstances(op, answer, variance);
    op.replaceAllUsesWith(answer ? answer : b.constant(b.getBoolAttr(true)));
    op.erase();
  }
  for (scf::IfOp branch : branches)
    sinkInto(branch);
}

static LogicalResult strip(LaunchOp launch) {
  bool hasProducts = llvm::any_of(listOps<RangeOp>(launch), [](RangeOp range) {
    return getTiling(range).products;
  });
  forEachRange(launch, [&](RangeOp range) {
    if (getTiling(range).unrolled)
      return;
    if (getTiling(range).block == 0)
      return cutIntoStrips(range, hasProducts);
    for (SweepOp sweep : listSweeps(range)) {
      stashSharedValues(sweep);
      cutIntoStrips(sweep.getAxis(), hasProducts);
    }
  });
  answerMaybes(launch);
  return success();
}

namespace {
struct StripPass : softmax::impl::StripPassBase<StripPass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(getOperation(), Step::Decompose, Step::Strip,
                               strip)))
      signalPassFailure();
  }
};
} // namespace
