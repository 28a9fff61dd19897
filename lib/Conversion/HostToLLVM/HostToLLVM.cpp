#include "HostToLLVM/RuntimeCalls.h"
#include "Support/Leftovers.h"
#include "Support/UpstreamToLLVM.h"
#include "softmax/Conversion/Passes.h"

#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_CONVERTHOSTTOLLVMPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// What upstream calls for an allocation when it is told to be generic.
static constexpr StringLiteral kGenericPrefix = "_mlir_memref_to_llvm_";
static constexpr StringLiteral kRuntimePrefix = "softmaxRt";

static LogicalResult verifyHostCode(ModuleOp module,
                                    const LLVMTypeConverter &converter) {
  if (failed(verifyReadyForLLVM(module)))
    return failure();
  for (auto symbol : module.getOps<SymbolOpInterface>())
    if (symbol.getName().starts_with(kRuntimePrefix) ||
        symbol.getName().starts_with(kGenericPrefix) ||
        symbol.getName().starts_with("llvm."))
      return symbol.emitOpError("has a name that the runtime or LLVM reserves");
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    if (!kernels->getAttrOfType<StringAttr>(kPtxAttribute))
      return kernels.emitOpError("has no PTX; run --softmax-emit-ptx first");
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (function.getNumResults() != 0)
      return function.emitOpError("has results; run --softmax-bufferize first");
    for (Type type : function.getArgumentTypes())
      if (auto memref = dyn_cast<MemRefType>(type);
          memref ? memref.getRank() > kMaxRank || !converter.convertType(type)
                 : !type.isIntOrIndexOrFloat())
        return function.emitOpError()
               << "cannot take an argument of type " << type;
  }
  return success();
}

/// Launches stay as they are, while the ops in and around them are converted.
static LogicalResult convertAroundLaunches(ModuleOp module,
                                           const LLVMTypeConverter &converter) {
  RewritePatternSet patterns(module.getContext());
  populateUpstreamToLLVMPatterns(converter, patterns);
  LLVMConversionTarget target(*module.getContext());
  target.addLegalOp<ModuleOp, LaunchOp, YieldOp, gpu::LaunchFuncOp,
                    gpu::GPUModuleOp>();
  target.markOpRecursivelyLegal<gpu::GPUModuleOp>();
  return applyFullConversion(module, target, std::move(patterns));
}

static LogicalResult convertHost(ModuleOp module) {
  LowerToLLVMOptions options(module.getContext());
  options.useGenericFunctions = true;
  LLVMTypeConverter converter(module.getContext(), options);
  if (failed(verifyHostCode(module, converter)))
    return failure();

  RuntimeCalls before(module, converter);
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (function.isExternal())
      continue;
    before.adoptEntrySignature(function);
    before.returnOnFailure(function);
  }
  if (failed(convertAroundLaunches(module, converter)))
    return failure();

  RuntimeCalls after(module, converter);
  for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>())) {
    for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
      if (auto launch = dyn_cast<LaunchOp>(op))
        after.lowerLaunch(launch);
      else if (auto gpuLaunch = dyn_cast<gpu::LaunchFuncOp>(op))
        after.lowerLaunch(gpuLaunch);
      else if (auto call = dyn_cast<LLVM::CallOp>(op);
               call &&
               call.getCallee().value_or("").starts_with(kGenericPrefix))
        after.lowerAllocation(call);
    }
  }
  for (auto function :
       llvm::make_early_inc_range(module.getOps<LLVM::LLVMFuncOp>()))
    if (function.getName().starts_with(kGenericPrefix))
      function.erase();
  // The host now holds the text.
  for (auto kernels : module.getOps<gpu::GPUModuleOp>())
    kernels->removeAttr(kPtxAttribute);
  removeCasts(module);
  return success();
}

namespace {
struct ConvertHostToLLVMPass
    : softmax::impl::ConvertHostToLLVMPassBase<ConvertHostToLLVMPass> {
  void runOnOperation() override {
    if (failed(convertHost(getOperation())))
      signalPassFailure();
  }
};
} // namespace
