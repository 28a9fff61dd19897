#include "SoftmaxToNVVM/Lowerings.h"
#include "Support/Leftovers.h"
#include "Support/UpstreamToLLVM.h"
#include "softmax/Conversion/CodeGen.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Dialect/Ops.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_EMITPTXPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// Upstream's pass would send even `fma` to libdevice, so here its patterns
/// come after those that give plain LLVM.
static LogicalResult convertToNVVM(gpu::GPUModuleOp module) {
  LLVMTypeConverter converter(module.getContext());
  configureGpuToNVVMTypeConverter(converter);
  RewritePatternSet patterns(module.getContext());
  populateUpstreamToLLVMPatterns(converter, patterns);
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);

  LLVMConversionTarget target(*module.getContext());
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  removeCasts(module);

  // Dynamic shared memory is the array of no size. Tiles are stored whole in
  // it, and unless it is external, LLVM makes it a static array of one byte.
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    global.setAlignment(
        std::max<uint64_t>(global.getAlignment().value_or(0), 16));
    auto array = dyn_cast<LLVM::LLVMArrayType>(global.getGlobalType());
    if (array && array.getNumElements() == 0 &&
        global.getAddrSpace() == kSharedSpace)
      global.setLinkage(LLVM::Linkage::External);
  }
  return success();
}

namespace {
struct EmitPTXPass : softmax::impl::EmitPTXPassBase<EmitPTXPass> {
  using Base::Base;

  LogicalResult compile(gpu::GPUModuleOp module) {
    llvm::Expected<Machine> machine = Machine::get("cuda", chip);
    if (!machine)
      return emitError(module.getLoc(), toString(machine.takeError()));
    if (failed(convertToNVVM(module)))
      return failure();
    llvm::Expected<std::string> ptx =
        generateCode(module, *machine, CodeFormat::Assembly);
    if (!ptx)
      return emitError(module.getLoc(), toString(ptx.takeError()));
    module->setAttr(kPtxAttribute, StringAttr::get(&getContext(), *ptx));
    return success();
  }

  void runOnOperation() override {
    WalkResult launches =
        getOperation().walk([](LaunchOp launch) -> WalkResult {
          return emitError(launch.getLoc(),
                           "the launch is not a GPU kernel yet; run "
                           "--convert-softmax-to-gpu first");
        });
    if (launches.wasInterrupted() || failed(verifyReadyForLLVM(getOperation())))
      return signalPassFailure();
    for (auto module : getOperation().getOps<gpu::GPUModuleOp>())
      if (failed(compile(module)))
        return signalPassFailure();
  }
};
} // namespace
