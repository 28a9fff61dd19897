#include "softmax/Pipelines/Pipelines.h"

#include "softmax/Conversion/Passes.h"
#include "softmax/Import/Passes.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::softmax;

llvm::Expected<Form> softmax::parseForm(StringRef name) {
  constexpr std::array<StringLiteral, 5> names = {"auto", "safe", "online",
                                                  "blocked", "as-written"};
  const auto *found = llvm::find(names, name);
  if (found == names.end())
    return llvm::createStringError("unknown form '" + name +
                                   "'; the forms are " +
                                   llvm::join(names, ", "));
  return static_cast<Form>(found - names.begin());
}

ArrayRef<StringLiteral> softmax::getStageNames() {
  static constexpr std::array<StringLiteral, 22> names = {
      "import",    "expand",     "fuse",      "stabilize",   "online", "hoist",
      "block",     "schedule",   "bufferize", "dispatch",    "factor", "launch",
      "sweeps",    "distribute", "decompose", "overlap",     "pack",   "strip",
      "vectorize", "loops",      "target",    "llvm-dialect"};
  return names;
}

static void addCleanup(OpPassManager &passes) {
  passes.addPass(createCanonicalizerPass());
  passes.addPass(createCSEPass());
}

static void addInlining(OpPassManager &passes) {
  passes.addPass(createInlinerPass(llvm::StringMap<OpPassManager>(),
                                   [](OpPassManager &) {}));
  passes.addPass(createSymbolDCEPass());
}

static void addExpand(OpPassManager &passes) {
  passes.nest<func::FuncOp>().addPass(createExpandPass());
  passes.addPass(createCheckShapesPass());
}

static void addFuse(OpPassManager &passes) {
  passes.nest<func::FuncOp>().addPass(createFusePass());
  // After fusion, a sum of 16-bit floats stays wide until it is stored.
  passes.nest<func::FuncOp>().addPass(createWidenPass());
  addCleanup(passes);
}

static void addOnline(OpPassManager &passes, Form form) {
  if (form == Form::AsWritten)
    return;
  passes.nest<func::FuncOp>().addPass(form == Form::Safe ? createSafePass()
                                                         : createOnlinePass());
  addCleanup(passes);
}

static void addSchedule(OpPassManager &passes, const PipelineOptions &options,
                        bool fallbackOnly) {
  passes.addPass(createSchedulePass(
      {options.target, options.processor, options.prefersBlocks(),
       options.batchInvariant, options.scheduleFields, options.anyAlignment,
       fallbackOnly}));
}

static void addBufferize(OpPassManager &passes,
                         const PipelineOptions &options) {
  passes.addPass(createBufferizePass({options.keepSource}));
  // Bufferization makes kernels of its own, for copies.
  addSchedule(passes, options, /*fallbackOnly=*/true);
  addCleanup(passes);
}

static void addLoops(OpPassManager &passes) {
  passes.addPass(createConvertLinalgToLoopsPass());
  addCleanup(passes);
}

static void addTarget(OpPassManager &passes, const PipelineOptions &options) {
  bool isGpu = options.target == "cuda";
  if (isGpu)
    passes.addPass(createConvertToGPUPass({options.processor}));
  passes.nest<func::FuncOp>().addPass(
      createConvertToCPUPass({isGpu ? "" : options.processor}));
  passes.addPass(createCSEPass());
}

static void addUpstream(OpPassManager &passes) {
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  // What LLVM has no intrinsic for is left to libm.
  passes.addPass(createConvertMathToLLVMPass({/*approximateLog1p=*/false}));
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createConvertVectorToLLVMPass());
  passes.addPass(createSCFToControlFlowPass());
}

static void addLLVMDialect(OpPassManager &passes,
                           const PipelineOptions &options) {
  addUpstream(passes);
  if (options.target == "cuda")
    passes.addPass(createEmitPTXPass({options.processor}));
  passes.addPass(createConvertHostToLLVMPass());
}

static void addStage(OpPassManager &passes, const PipelineOptions &options,
                     Stage stage) {
  switch (stage) {
  case Stage::Import:
    addInlining(passes);
    return passes.addPass(createConvertLinalgPass());
  case Stage::Expand:
    addExpand(passes);
    return addCleanup(passes);
  case Stage::Fuse:
    return addFuse(passes);
  case Stage::Stabilize:
    if (options.form != Form::AsWritten)
      passes.nest<func::FuncOp>().addPass(createStabilizePass());
    return;
  case Stage::Online:
    return addOnline(passes, options.form);
  case Stage::Hoist:
    // After the rules, which need a sum and its quotient in one kernel.
    return passes.nest<func::FuncOp>().addPass(createHoistPass(
        {/*rowStarts=*/options.target == "cpu",
         /*additions=*/options.target == "cpu",
         /*scores=*/options.form == Form::Auto,
         /*factors=*/options.target == "cuda" && options.prefersBlocks()}));
  case Stage::Block:
    if (options.blockSize != 0)
      passes.nest<func::FuncOp>().addPass(createBlockPass({options.blockSize}));
    return;
  case Stage::Schedule:
    return addSchedule(passes, options, /*fallbackOnly=*/false);
  case Stage::Bufferize:
    return addBufferize(passes, options);
  case Stage::Dispatch:
    return passes.addPass(createDispatchPass());
  case Stage::Factor:
    return passes.addPass(createFactorPass());
  case Stage::Launch:
    return passes.addPass(createLaunchPass());
  case Stage::Sweeps:
    return passes.addPass(createSweepsPass());
  case Stage::Distribute:
    return passes.addPass(createDistributePass());
  case Stage::Decompose:
    return passes.addPass(createDecomposePass());
  case Stage::Overlap:
    return passes.addPass(createOverlapPass());
  case Stage::Pack:
    return passes.addPass(createPackPass());
  case Stage::Strip:
    return passes.addPass(createStripPass());
  case Stage::Vectorize:
    return passes.addPass(createVectorizePass());
  case Stage::Loops:
    return addLoops(passes);
  case Stage::Target:
    return addTarget(passes, options);
  case Stage::LLVMDialect:
    return addLLVMDialect(passes, options);
  case Stage::End:
    return;
  }
}

void softmax::addStages(OpPassManager &passes, const PipelineOptions &options,
                        Stage first, Stage last) {
  for (auto stage = static_cast<int>(first); stage <= static_cast<int>(last);
       ++stage)
    addStage(passes, options, static_cast<Stage>(stage));
}

void softmax::addStagesBeforeReference(OpPassManager &passes) {
  addInlining(passes);
  OpPassManager &onFunctions = passes.nest<func::FuncOp>();
  onFunctions.addPass(tosa::createTosaToLinalgNamed());
  onFunctions.addPass(tosa::createTosaToLinalg());
  onFunctions.addPass(createTosaToArithPass());
  onFunctions.addPass(createTosaToTensorPass());
}

namespace {
template <typename Derived>
struct CommonFlags : PassPipelineOptions<Derived> {
  template <typename T>
  using Flag = mlir::detail::PassOptions::Option<T>;

  Flag<Form> form{
      *this, "form", llvm::cl::desc("The form to reach"),
      llvm::cl::init(Form::Auto),
      llvm::cl::values(
          clEnumValN(Form::Auto, "auto", "the fastest"),
          clEnumValN(Form::Safe, "safe", "max, sum, divide"),
          clEnumValN(Form::Online, "online", "rescale at each element"),
          clEnumValN(Form::Blocked, "blocked", "rescale at each block"),
          clEnumValN(Form::AsWritten, "as-written", "apply no rule"))};
  Flag<int64_t> blockSize{*this, "block-size",
                          llvm::cl::desc("Elements in a block")};
  Flag<bool> batchInvariant{
      *this, "batch-invariant",
      llvm::cl::desc("Make a row's bits depend on that row alone")};
  Flag<bool> anyAlignment{
      *this, "any-alignment",
      llvm::cl::desc("Also serve buffers that are not aligned to 64 bytes")};
  Flag<std::string> schedule{*this, "schedule",
                             llvm::cl::desc("Fields of the schedule to keep")};

  void addAllStages(OpPassManager &passes, StringRef target,
                    StringRef processor) const {
    addStages(passes,
              {target.str(), processor.str(), form, blockSize, batchInvariant,
               anyAlignment, schedule, /*keepSource=*/true},
              Stage::Import, Stage::LLVMDialect);
  }
};

struct CpuFlags : CommonFlags<CpuFlags> {
  Flag<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("The CPU, by LLVM's name; the host by default")};
};

struct GpuFlags : CommonFlags<GpuFlags> {
  Flag<std::string> chip{*this, "chip", llvm::cl::desc("The GPU"),
                         llvm::cl::init("sm_90")};
};
} // namespace

void softmax::registerPipelines() {
  PassPipelineRegistration<>(
      "softmax-lower-kernels",
      "Apply schedules: every pass from --softmax-dispatch to "
      "--softmax-vectorize",
      [](OpPassManager &passes) {
        addStages(passes, {}, Stage::Dispatch, Stage::Vectorize);
      });
  PassPipelineRegistration<>(
      "softmax-lower-upstream",
      "Lower views, affine, math, vector and scf by upstream's passes",
      addUpstream);
  PassPipelineRegistration<CpuFlags>(
      "softmax-to-cpu", "Compile to vector code in the LLVM dialect",
      [](OpPassManager &passes, const CpuFlags &flags) {
        flags.addAllStages(passes, "cpu", flags.cpu);
      });
  PassPipelineRegistration<GpuFlags>(
      "softmax-to-nvvm",
      "Compile to NVVM kernels, and host code that holds and launches their "
      "PTX",
      [](OpPassManager &passes, const GpuFlags &flags) {
        flags.addAllStages(passes, "cuda", flags.chip);
      });
}
