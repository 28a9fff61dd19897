// Cuts the program of a row wherever it waits for a reduction:
//
//   m = max x over j           m = sweep block in j { max x over block }
//   store x - m, Y[j]    =>    sweep block in j { store x - m, Y[block] }

#include "Support/Steps.h"
#include "Sweeps/Keep.h"
#include "softmax/Lowering/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_SWEEPSPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static void cutIntoSweeps(RangeOp range) {
  const Tiling &tiling = getTiling(range);
  std::optional<Keeper> keeper;
  if (range.getKeep())
    keeper.emplace(range);
  SmallVector<Piece> sweeps =
      cut(range, [&](CodeBuilder &b, TypeRange results, ArrayRef<Operation *>) {
        return SweepOp::create(b, results, range.getAxis()).getOperation();
      });
  if (keeper)
    keeper->keep(sweeps);
  // The last sweep then starts with what the one before it left in the cache.
  // A CPU's prefetcher prefers to go forwards.
  if (sweeps.size() > 1 && tiling.order == Order::Interleaved && !keeper &&
      !tiling.once && sweeps.back().loop->getNumResults() == 0 &&
      sweeps.back().loop->getRegion(0).getOps<OfferOp>().empty())
    cast<SweepOp>(sweeps.back().loop).setBackwards(true);
  eraseUnused(range);
}

static LogicalResult cutIntoSweeps(LaunchOp launch) {
  forEachRange(launch, [](RangeOp range) {
    if (getTiling(range).block != 0 && !getTiling(range).isResident())
      cutIntoSweeps(range);
    range.setKeep(false);
  });
  return success();
}

namespace {
struct SweepsPass : softmax::impl::SweepsPassBase<SweepsPass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(
            getOperation(), Step::Launch, Step::Sweeps,
            [](LaunchOp launch) { return cutIntoSweeps(launch); })))
      signalPassFailure();
  }
};
} // namespace
