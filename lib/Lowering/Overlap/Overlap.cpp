// A loop of exponentials is bound by arithmetic, so it has time to spare for
// memory: it fetches what comes next, and writes what came before.

#include "Overlap/Trailing.h"
#include "Overlap/WholeLines.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Lowering/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_OVERLAPPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static constexpr StringLiteral kAhead = "ahead";

/// An op after `decay` that has to stand in its loop, and takes a prefetch that
/// follows it there. A sum is best, since a store may yet be moved.
static Operation *findAnchor(DecayOp decay) {
  Operation *anchor = decay;
  for (Operation *op = decay->getNextNode(); op; op = op->getNextNode()) {
    if (isa<ReductionOpInterface>(op))
      return op;
    if (isa<StoreOp>(op) && anchor == decay)
      anchor = op;
  }
  return anchor;
}

/// Asks for what `access` names, but at `axis` and some way ahead.
static void addPrefetch(CodeBuilder &b, AccessOpInterface access, Value axis,
                        const Variance &variance) {
  IRMapping copies;
  for (Value own : variance.axesOf(access.getIndices()))
    if (getRange(own) == getRange(axis))
      copies.map(own, axis);
  if (copies.getValueMap().empty())
    return;
  auto isInLaunch = [](Value value) {
    return !getRange(value) &&
           value.getParentRegion()->getParentOfType<LaunchOp>();
  };
  Values indices;
  for (auto [index, ahead] : llvm::zip(
           access.getIndices(),
           access->getAttrOfType<DenseI64ArrayAttr>(kAhead).asArrayRef())) {
    if (index.getDefiningOp() && isInLaunch(index) && !copies.contains(index))
      cloneSlice(b, index.getDefiningOp(), copies, isInLaunch);
    indices.push_back(b.add(copies.lookupOrDefault(index), ahead));
  }
  PrefetchOp::create(b, access.getBuffer(), indices, isa<StoreOp>(*access));
}

static void addPrefetches(LaunchOp launch) {
  SmallVector<AccessOpInterface> accesses;
  launch.walk([&](AccessOpInterface access) {
    if (access->hasAttr(kAhead) &&
        llvm::none_of(accesses, [&](AccessOpInterface earlier) {
          return earlier.getBuffer() == access.getBuffer() &&
                 earlier->getName() == access->getName();
        }))
      accesses.push_back(access);
  });
  // Tiled products ask as they load.
  if (accesses.empty() ||
      llvm::any_of(listOps<RangeOp>(launch),
                   [](RangeOp range) { return getTiling(range).products; }))
    return;
  Variance variance(launch);
  llvm::MapVector<Value, SmallVector<Operation *>> anchors;
  for (DecayOp decay : listOps<DecayOp>(launch)) {
    ArrayRef<Value> axes = variance.axesOf(decay.getResult());
    const Value *axis = llvm::find_if(llvm::reverse(axes), [](Value each) {
                          return getTiling(each).block != 0;
                        }).base();
    if (axis != axes.begin())
      anchors[*--axis].push_back(findAnchor(decay));
  }
  // Several loops take turns, so that memory is busy during all of them.
  for (auto &[axis, places] : anchors) {
    for (auto [number, access] : llvm::enumerate(llvm::reverse(accesses))) {
      CodeBuilder b(places[number % places.size()]->getNextNode());
      addPrefetch(b, access, axis, variance);
    }
  }
  launch.walk([](AccessOpInterface access) { access->removeAttr(kAhead); });
}

static LogicalResult overlap(LaunchOp launch) {
  addPrefetches(launch);
  writeWholeLines(launch);
  for (RangeOp range : listOps<RangeOp>(launch))
    if (range.getTrailing()) {
      range.setTrailing(false);
      writeRowsLate(launch, range);
      break;
    }
  return success();
}

namespace {
struct OverlapPass : softmax::impl::OverlapPassBase<OverlapPass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(getOperation(), Step::Decompose, Step::Decompose,
                               overlap)))
      signalPassFailure();
  }
};
} // namespace
