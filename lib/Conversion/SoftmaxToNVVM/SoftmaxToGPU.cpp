// Outlines launches into GPU kernels, and gives them the GPU's arithmetic.

#include "SoftmaxToNVVM/Lowerings.h"
#include "Support/MathPatterns.h"
#include "Support/Outlining.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Schedule/Machine.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_CONVERTTOGPUPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// The host cannot touch the device's memory. An op that would is run by one
/// thread of the device: slow, but right.
static LogicalResult moveMemoryOpsToDevice(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (isMemoryEffectFree(&op) || op.hasTrait<OpTrait::IsTerminator>() ||
        isa<LaunchOp, RequireOp, memref::AllocOp, memref::DeallocOp>(op))
      continue;
    bool needsHost = op.walk([](Operation *inner) {
                         return WalkResult(failure(
                             isa<LaunchOp, RequireOp, memref::AllocOp>(inner)));
                       }).wasInterrupted();
    if (needsHost) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          if (failed(moveMemoryOpsToDevice(inner)))
            return failure();
      continue;
    }
    if (!op.use_empty())
      return emitError(op.getLoc(),
                       "reading a tensor's element outside a kernel "
                       "is not supported on cuda");
    CodeBuilder b(&op);
    auto launch = LaunchOp::create(b, b.index(1), b.index(1), b.index(0));
    op.moveBefore(launch.getBody()->getTerminator());
  }
  return success();
}

/// Constants, and views of constant tensors, are made anew on the device.
static bool isRebuiltOnDevice(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<memref::GetGlobalOp>(op))
    return true;
  return isPure(op) && llvm::any_of(op->getOperands(), [](Value operand) {
           return isa<MemRefType>(operand.getType()) &&
                  operand.getDefiningOp() &&
                  isRebuiltOnDevice(operand.getDefiningOp());
         });
}

/// Gives the launch's own arguments their meaning on a GPU, where each cluster
/// has one unit.
static void replaceLaunchArguments(LaunchOp launch) {
  CodeBuilder b(&launch.getBody()->front());
  Value block = gpu::BlockIdOp::create(b, gpu::Dimension::x);
  Value thread = gpu::ThreadIdOp::create(b, gpu::Dimension::x);
  auto cluster = static_cast<int64_t>(launch.getCluster());
  Value unit = b.div(block, cluster);
  launch.getWorker().replaceAllUsesWith(b.add(
      b.mul(b.rem(block, cluster), static_cast<int64_t>(launch.getThreads())),
      thread));

  if (!launch.getScratchBuffer().use_empty()) {
    auto generic = cast<MemRefType>(launch.getScratchBuffer().getType());
    MemRefType shared = MemRefType::Builder(generic).setMemorySpace(
        b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup));
    launch.getScratchBuffer().replaceAllUsesWith(
        memref::MemorySpaceCastOp::create(
            b, generic, gpu::DynamicSharedMemoryOp::create(b, shared)));
  }

  IRRewriter rewriter(b);
  for (scf::ForOp loop :
       llvm::make_early_inc_range(launch.getBody()->getOps<scf::ForOp>())) {
    if (loop.getLowerBound() != launch.getFirstUnit() ||
        loop.getUpperBound() != launch.getEndUnit() ||
        loop.getNumResults() != 0)
      continue;
    rewriter.eraseOp(loop.getBody()->getTerminator());
    rewriter.inlineBlockBefore(loop.getBody(), loop, unit);
    rewriter.eraseOp(loop);
  }
  launch.getFirstUnit().replaceAllUsesWith(unit);
  b.setInsertionPointAfterValue(unit);
  launch.getEndUnit().replaceAllUsesWith(b.add(unit, 1));
  launch.getBody()->eraseArguments(0, launch.getBody()->getNumArguments());
}

/// Upstream has no NVVM for this. Unlike it, a shuffle is never moved.
static void lowerRotation(gpu::RotateOp op) {
  CodeBuilder b(op);
  auto width = static_cast<int64_t>(op.getWidth());
  Value source = b.rem(b.add(getThreadNumber(b), op.getOffset()), width);
  op.replaceAllUsesWith(gpu::ShuffleOp::create(b, op.getValue(), source,
                                               b.integer(width, b.getI32Type()),
                                               gpu::ShuffleMode::IDX));
  op.erase();
}

/// PTX allows fewer characters in a name than MLIR does.
static std::string nameKernel(LaunchOp launch, size_t number) {
  std::string name =
      launch->getParentOfType<func::FuncOp>().getName().take_front(64).str();
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !llvm::isAlnum(c); }, '_');
  if (name.empty() || llvm::isDigit(name.front()))
    name.insert(0, "_");
  return name + "_kernel" + std::to_string(number);
}

/// 0 unless the attribute is a positive integer.
static int64_t getCount(LaunchOp launch, StringRef name) {
  auto count = launch->getAttrOfType<IntegerAttr>(name);
  return count && count.getValue().isStrictlyPositive()
             ? static_cast<int64_t>(count.getValue().getLimitedValue(INT32_MAX))
             : 0;
}

static void outline(LaunchOp launch, size_t number, gpu::GPUModuleOp module) {
  auto threads = static_cast<int32_t>(launch.getThreads());
  auto cluster = static_cast<int32_t>(launch.getCluster());
  replaceLaunchArguments(launch);
  IRRewriter rewriter(launch);
  SmallVector<Value> captured = isolate(launch.getRegion(), isRebuiltOnDevice);

  rewriter.setInsertionPointToEnd(module.getBody());
  auto kernel = gpu::GPUFuncOp::create(
      rewriter, launch.getLoc(), nameKernel(launch, number),
      rewriter.getFunctionType(ValueRange(captured), {}));
  kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(),
                  rewriter.getUnitAttr());
  kernel.setKnownBlockSize(ArrayRef<int32_t>{threads, 1, 1});
  kernel.getBody().takeBody(launch.getRegion());
  rewriter.setInsertionPointToEnd(&kernel.front());
  rewriter.replaceOpWithNewOp<gpu::ReturnOp>(kernel.front().getTerminator());
  kernel.walk(lowerRotation);
  int64_t occupancy = getCount(launch, LaunchOp::kOccupancy);
  if (occupancy == 0)
    occupancy = chooseOccupancy(kernel, threads);
  if (occupancy != 0)
    kernel->setAttr(
        NVVM::NVVMDialect::getMinctasmAttrName(),
        rewriter.getI32IntegerAttr(static_cast<int32_t>(occupancy)));
  if (int64_t pace = getCount(launch, LaunchOp::kPace); pace != 0)
    paceMatrixLoads(kernel, pace);
  lowerAllReduces(kernel, threads, cluster);
  kernel.walk([&](memref::GetGlobalOp use) {
    if (!module.lookupSymbol(use.getName()))
      module.getBody()->push_front(
          SymbolTable::lookupNearestSymbolFrom(launch, use.getNameAttr())
              ->clone());
  });

  CodeBuilder b(launch);
  Value one = b.index(1);
  auto inX = [&](Value size) { return gpu::KernelDim3{size, one, one}; };
  // Far more than any chip has stays too much, and does not wrap around.
  Value sharedBytes = b.fold<arith::IndexCastOp>(
      b.getI32Type(), b.min(launch.getScratch(), b.index(INT32_MAX)));
  gpu::LaunchFuncOp::create(
      b, kernel, inX(b.mul(launch.getUnits(), cluster)), inX(b.index(threads)),
      sharedBytes, captured, Type(), ValueRange(),
      cluster > 1 ? std::optional(inX(b.index(cluster))) : std::nullopt);
  launch.erase();
}

/// Replaces an op on f32 by a call of `intrinsic` for each lane.
static LogicalResult callForEachLane(Operation *op, StringRef intrinsic,
                                     PatternRewriter &rewriter) {
  Value result = op->getResult(0);
  if (!getElementTypeOrSelf(result).isF32())
    return failure();
  CodeBuilder b(op->getLoc(), rewriter);
  Values lanes;
  for (int64_t lane = 0; lane < lanesOf(result); ++lane) {
    Values operands = llvm::map_to_vector<4>(
        op->getOperands(), [&](Value all) { return b.lane(all, lane); });
    lanes.push_back(LLVM::CallIntrinsicOp::create(
                        b, b.getF32Type(), b.getStringAttr(intrinsic), operands)
                        .getResult(0));
  }
  rewriter.replaceOp(
      op, isa<VectorType>(result.getType())
              ? vector::FromElementsOp::create(b, result.getType(), lanes)
              : lanes.front());
  return success();
}

/// The special function unit, which is right at both infinities and at NaN.
static LogicalResult useEx2(math::Exp2Op op, PatternRewriter &rewriter) {
  return callForEachLane(op, "llvm.nvvm.ex2.approx.ftz.f32", rewriter);
}

/// A reciprocal and a product, within two units in the last place over the
/// whole range. An exact quotient takes five more dependent steps and a branch.
static LogicalResult divideQuickly(arith::DivFOp op,
                                   PatternRewriter &rewriter) {
  if (!bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::afn))
    return failure();
  return callForEachLane(op, "llvm.nvvm.div.full", rewriter);
}

/// One multiplication, which a small power of two that scales a decay joins.
template <typename Op>
static LogicalResult changeBase(Op op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  Value log2e = b.real(llvm::numbers::log2e, op.getType());
  APFloat factor(1.0);
  if (Operation *user = op->hasOneUse() ? *op->user_begin() : nullptr;
      isa<DecayOp>(op) && isa_and_nonnull<arith::MulFOp>(user) &&
      matchPattern(user->getOperand(1), m_ConstantFloat(&factor)) &&
      factor.getExactLog2() > 0 && factor.getExactLog2() < 16)
    rewriter.replaceOpWithNewOp<math::Exp2Op>(
        user, b.fma(op->getOperand(0), log2e,
                    b.real(factor.getExactLog2(), op.getType())));
  else
    rewriter.replaceOpWithNewOp<math::Exp2Op>(op,
                                              b.mul(op->getOperand(0), log2e));
  return success();
}

/// Two bf16 in a word widen by a shift and a mask. Left to itself, ptxas takes
/// three instructions.
static LogicalResult widenPairs(arith::ExtFOp op, PatternRewriter &rewriter) {
  int64_t lanes = lanesOf(op);
  if (!getElementTypeOrSelf(op.getIn()).isBF16() ||
      !getElementTypeOrSelf(op.getType()).isF32() || lanes % 2 != 0)
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  Type i32 = b.getI32Type();
  Value pairs =
      b.fold<vector::BitCastOp>(VectorType::get(lanes / 2, i32), op.getIn());
  Values wide;
  for (int64_t number = 0; number < lanes / 2; ++number) {
    Value pair = b.lane(pairs, number);
    for (Value bits : {b.binary<arith::ShLIOp>(pair, b.integer(16, i32)),
                       b.both(pair, b.integer(-0x10000, i32))})
      wide.push_back(b.bitcast(bits, b.getF32Type()));
  }
  rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, op.getType(), wide);
  return success();
}

static LogicalResult lowerArithmetic(gpu::GPUModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  patterns.add(changeBase<DecayOp>, kTargetBenefit);
  patterns.add(changeBase<math::ExpOp>, kTargetBenefit);
  patterns.add(useEx2, kTargetBenefit);
  patterns.add(divideQuickly, kTargetBenefit);
  patterns.add(widenPairs, kTargetBenefit);
  populateMathPatterns(patterns);
  populateMathPolynomialApproximationPatterns(
      patterns, [](StringRef) { return true; }, 2);
  math::populateExpansionPatterns(patterns, {"sinh", "cosh", "tan", "tanh",
                                             "asinh", "acosh", "atanh", "powf",
                                             "fpowi", "clampf"});
  populatePredicatedAccessPatterns(patterns);
  populateTensorCorePatterns(patterns);
  if (failed(applyPatternsGreedily(module, std::move(patterns))))
    return failure();

  using namespace math;
  WalkResult left = module.walk([](Operation *op) -> WalkResult {
    if (!isa<MathDialect>(op->getDialect()) ||
        isa<AbsFOp, AbsIOp, CeilOp, CopySignOp, CountLeadingZerosOp,
            CountTrailingZerosOp, CtPopOp, FloorOp, FmaOp, IsFiniteOp, IsNaNOp,
            RoundEvenOp, RoundOp, RsqrtOp, SqrtOp, TruncOp>(op))
      return success();
    return op->emitOpError() << "on " << getElementTypeOrSelf(op->getOperand(0))
                             << " is not supported on cuda";
  });
  return failure(left.wasInterrupted());
}

namespace {
struct ConvertToGPUPass
    : softmax::impl::ConvertToGPUPassBase<ConvertToGPUPass> {
  using Base::Base;

  LogicalResult convert(ModuleOp host) {
    llvm::Expected<Machine> machine = Machine::get("cuda", chip);
    if (!machine)
      return emitError(host.getLoc(), toString(machine.takeError()));
    if (failed(verifyVectorized(host)))
      return failure();
    for (auto function : host.getOps<func::FuncOp>())
      for (Block &block : function)
        if (failed(moveMemoryOpsToDevice(block)))
          return failure();

    SmallVector<LaunchOp> launches;
    host.walk([&](LaunchOp launch) { launches.push_back(launch); });
    OpBuilder builder(&getContext());
    host->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                  builder.getUnitAttr());
    auto module = gpu::GPUModuleOp::create(builder, host.getLoc(), "kernels");
    SymbolTable(host).insert(module);
    for (auto [number, launch] : llvm::enumerate(launches)) {
      if (static_cast<int64_t>(launch.getCluster()) > machine->largestCluster)
        return emitError(launch.getLoc())
               << "the schedule has 'cluster' = " << launch.getCluster()
               << ", but " << machine->processor << " allows at most "
               << machine->largestCluster;
      if (launch.getThreads() > 1024 || !launch.getRegion().hasOneBlock())
        return launch.emitOpError(
            "needs at most 1024 threads and a body of one block");
      outline(launch, number, module);
    }
    return lowerArithmetic(module);
  }

  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};
} // namespace
