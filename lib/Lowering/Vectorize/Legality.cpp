#include "Vectorize/Legality.h"

#include "Support/Buffers.h"
#include "Support/Slices.h"
#include "Vectorize/Matrices.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

static bool hasLanes(Value axis) {
  auto strip = dyn_cast<StripOp>(axis.getParentRegion()->getParentOp());
  if (strip && axis == strip.getAxis())
    return strip.getLanes() > 1;
  return getTiling(axis).lanes > 1;
}

static LogicalResult verifyLoop(Operation *op) {
  Value outer = op->getOperand(0);
  const Tiling &tiling = getTiling(outer);
  if (auto sweep = dyn_cast<SweepOp>(op)) {
    if (sweep.getNumResults() != sweep.getCarried().size() && !tiling.once)
      return op->emitOpError("carries no state; run --softmax-decompose first");
  } else if (isInRegisters(outer)) {
    return op->emitOpError("narrows an axis that is in registers already");
  } else if (tiling.block != 0 && outer.getDefiningOp()) {
    return op->emitOpError("needs a sweep's axis, as its range has blocks");
  } else if (tiling.order == Order::Interleaved &&
             static_cast<int64_t>(cast<StripOp>(op).getLanes()) !=
                 tiling.lanes) {
    return op->emitOpError("needs the lanes of its interleaved range");
  }
  return success();
}

/// Bounds that are known must keep the promises of the tiling.
static LogicalResult verifyLength(RangeOp range) {
  std::optional<int64_t> begin = getConstantIntValue(range.getBegin()),
                         end = getConstantIntValue(range.getEnd());
  if (!begin || !end)
    return success();
  const Tiling &tiling = getTiling(range);
  int64_t length = llvm::divideCeilSigned(*end - *begin, tiling.fold);
  auto refuse = [&] {
    return range.emitOpError("has ") << length << " indices, ";
  };
  if (tiling.capacity != 0 && length > tiling.capacity)
    return refuse() << "more than its 'capacity'";
  if (tiling.once && length > tiling.getBlockSpan())
    return refuse() << "more than the one block that 'once' promises";
  // Neighbouring tiles end with single vectors.
  int64_t narrowest =
      tiling.order == Order::Contiguous ? tiling.simd : tiling.lanes;
  if (tiling.whole && !range.getHead() && length % narrowest != 0)
    return refuse() << "which is no multiple of " << narrowest
                    << ", as 'whole' promises";
  return success();
}

static LogicalResult verifyOp(Operation *op, const Variance &variance) {
  if (isa<MaybeOp, MomentsOp, SplitExpOp>(op))
    return op->emitOpError("must be gone by now; run --softmax-")
           << (isa<MaybeOp>(op) ? "strip" : "decompose") << " first";
  if (isa<SweepOp, StripOp>(op))
    return verifyLoop(op);
  if (auto range = dyn_cast<RangeOp>(op))
    return verifyLength(range);
  if (auto contract = dyn_cast<ContractOp>(op);
      contract && op->hasAttr(ContractOp::kPairs) &&
      !(contract.getType().isF32() && getTiling(contract.getAxis()).products &&
        !hasLanes(contract.getAxis())))
    return op->emitOpError("has 'pairs', which need a tiled product of f32");
  if (auto store = dyn_cast<StoreOp>(op);
      store && store.getAdds() &&
      !isa<Float32Type, Float64Type>(store.getValue().getType()))
    return op->emitOpError("has 'adds', which needs f32 or f64");
  if (auto contract = dyn_cast<ContractOp>(op);
      contract ? getStagedFactor(contract) != nullptr
               : isa<LoadOp, StoreOp>(op) && isStaged(op))
    return verifyStaged(op, variance);
  if (auto load = isa<arith::ExtFOp>(op)
                      ? op->getOperand(0).getDefiningOp<LoadOp>()
                      : nullptr;
      isa<WindowOp>(op) || (load && isStaged(load)))
    return success();
  Values axes = variance.axesOf(op->getOperands());
  if (!llvm::all_of(axes, isInRegisters))
    return op->emitOpError("varies along an axis that is not in registers; it "
                           "needs a 'softmax.strip' around it");
  if (op->hasTrait<OpTrait::IsTerminator>() || op->getNumRegions() != 0)
    return success();
  auto lanes = llvm::count_if(axes, hasLanes);
  if (lanes > 1)
    return op->emitOpError("varies along two axes that have lanes")
           << (llvm::all_of(axes, isColumns) ? "; run --softmax-pack first"
                                             : "");
  if (lanes == 1 && !Evaluator::canDefer(op) &&
      !isa<SoftmaxDialect>(op->getDialect()))
    return op->emitOpError("has no form for vectors");
  if (auto load = dyn_cast<LoadOp>(op);
      load && load.getCondition() &&
      llvm::any_of(variance.axesOf(load.getCondition()), hasLanes))
    return op->emitOpError("needs one condition for all lanes");
  if (auto store = dyn_cast<StoreOp>(op);
      store && !store.getAdds() && variance.axesOf(store.getIndices()) != axes)
    return op->emitOpError("has a value that varies where its indices do not");
  return success();
}

LogicalResult softmax::verifyVectorizable(LaunchOp launch,
                                          const Variance &variance) {
  WalkResult result = launch.getRegion().walk([&](Operation *op) -> WalkResult {
    if (op->getNumRegions() != 0 &&
        (!isa<SweepOp, StripOp, AllReduceOp, scf::ForOp, scf::IfOp,
              scf::ExecuteRegionOp>(op) ||
         !op->getRegion(0).hasOneBlock()))
      return op->emitOpError("cannot be vectorized");
    return verifyOp(op, variance);
  });
  return failure(result.wasInterrupted());
}

CodeSizeLimit::CodeSizeLimit(LaunchOp launch) : most(24000) {
  constexpr int64_t kPerOp = 250;
  int64_t lanes = 1;
  launch.walk<WalkOrder::PreOrder>([&](Operation *op) {
    most += kPerOp;
    auto range = dyn_cast<RangeOp>(op);
    if (!range)
      return;
    const Tiling &own = getTiling(range);
    if (tiling.block == 0)
      tiling = own;
    // A product's depth has limits of its own, and cannot be made smaller.
    if (own.products || own.isFragments() ||
        (lanes > 1 && own.lanes > 1 && own.block == 0))
      most = INT32_MAX;
    lanes = std::max(lanes, own.lanes);
  });
  tiling.lanes = lanes;
}

LogicalResult CodeSizeLimit::verify(LaunchOp launch) const {
  constexpr int64_t kPerMaskedAccess = 16;
  int64_t size = 0;
  launch.walk([&](Operation *op) {
    if (isa<vector::MaskedLoadOp, vector::MaskedStoreOp>(op))
      size += kPerMaskedAccess;
    else if (!op->hasTrait<OpTrait::ConstantLike>())
      ++size;
  });
  if (size <= most)
    return success();
  bool isLoop = tiling.order == Order::Contiguous;
  return emitError(launch.getLoc(), "the kernel cannot take its schedule: ")
         << (isLoop ? "'unroll' = " : "'block' = ")
         << (isLoop ? tiling.copies : tiling.block)
         << " with 'width' = " << tiling.lanes
         << " unrolls into too much code for these strides; make either "
            "smaller";
}
