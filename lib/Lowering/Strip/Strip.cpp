// Narrows each axis that is too long for the registers, outermost first:
//
//   m = max x over block         m = strip t in block { max x over t }
//   d = sum exp(x - m)     =>    d = strip t in block { sum exp(x - m) over t }

#include "Strip/Bounds.h"
#include "Strip/Stashes.h"
#include "Support/Buffers.h"
#include "Support/Cut.h"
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

/// The ops that decide the shape of their strip of a product's axis.
static DenseSet<Operation *> findShapers(Value axis) {
  DenseSet<Operation *> shapers;
  Variance variance(axis.getParentRegion()->getParentOfType<LaunchOp>());
  axis.getParentBlock()->walk([&](Operation *op) {
    auto contract = dyn_cast<ContractOp>(op);
    auto load = dyn_cast<LoadOp>(op);
    if ((contract && isTiledProduct(contract, variance)) ||
        (load && isa<BlockArgument>(axis) && transposes(load, axis, variance)))
      shapers.insert(op);
  });
  return shapers;
}

static void cutIntoStrips(Value axis, bool hasProducts) {
  const Tiling &tiling = getTiling(axis);
  DenseSet<Operation *> shapers;
  if (hasProducts && tiling.order == Order::Contiguous)
    shapers = findShapers(axis);
  cut(axis,
      [&](CodeBuilder &b, TypeRange results,
          ArrayRef<Operation *> ops) -> Operation * {
        int64_t copies = tiling.copies;
        for (Operation *op : ops) {
          if (!shapers.contains(op))
            continue;
          auto contract = dyn_cast<ContractOp>(op);
          if (!contract)
            copies = kQuad;
          else if (contract.getAxis() != axis)
            return StripOp::create(b, results, axis, 1, kProductRows,
                                   /*masked=*/true);
          else
            return StripOp::create(b, results, axis, 1,
                                   contract.getWhere() ? 1 : kTermsPerStep);
        }
        return StripOp::create(b, results, axis, tiling.lanes, copies,
                               tiling.order == Order::Masked);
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
    Value answer = answerFromBounds(op, variance);
    CodeBuilder b(op);
    for (Operation *user : op->getUsers())
      if (auto branch = dyn_cast<scf::IfOp>(user))
        branches.push_back(branch);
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
