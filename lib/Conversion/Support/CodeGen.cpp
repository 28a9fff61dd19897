#include "softmax/Conversion/CodeGen.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;
using mlir::softmax::CodeFormat;
using mlir::softmax::Machine;

/// Loops arrive vectorised and unrolled, so only clean-up is wanted. A default
/// pipeline would take several times as long, and unroll them again.
static constexpr StringLiteral kPipeline =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce";

static void registerTargets() {
#define SOFTMAX_INITIALIZE(Name)                                               \
  LLVMInitialize##Name##TargetInfo();                                          \
  LLVMInitialize##Name##Target();                                              \
  LLVMInitialize##Name##TargetMC();                                            \
  LLVMInitialize##Name##AsmPrinter()
  SOFTMAX_INITIALIZE(X86);
  SOFTMAX_INITIALIZE(AArch64);
  SOFTMAX_INITIALIZE(NVPTX);
#undef SOFTMAX_INITIALIZE
}

void mlir::softmax::initializeTargets() {
  static std::once_flag once;
  std::call_once(once, registerTargets);
}

static Expected<std::unique_ptr<TargetMachine>>
createTarget(const Machine &machine) {
  mlir::softmax::initializeTargets();
  std::string error;
  Triple triple(machine.triple);
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return createStringError(error);
  // SSE4a's shuffles have no AVX encoding, and each one amid AVX code stalls.
  std::string features = machine.features;
  if (machine.isX86())
    features += features.empty() ? "-sse4a" : ",-sse4a";
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, machine.processor, features, options, Reloc::PIC_));
}

/// LLVM passes a vector of an odd number of registers from block to block lane
/// by lane, unless it is split first.
static bool hasOddVectors(Module &module, int64_t registerBits) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *type = dyn_cast<FixedVectorType>(instruction.getType());
          type && !isPowerOf2_32(type->getNumElements()) &&
          type->getPrimitiveSizeInBits() > uint64_t(registerBits))
        return true;
  return false;
}

static Error optimize(Module &module, TargetMachine &target,
                      const Machine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager calls;
  ModuleAnalysisManager modules;
  PassBuilder builder(&target);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  ModulePassManager passes;
  std::string pipeline = kPipeline.str();
  if (int64_t bits = 8 * machine.vectorBytes;
      !machine.isGpu() && hasOddVectors(module, bits))
    pipeline +=
        ",function(scalarizer<load-store;min-bits=" + std::to_string(bits) +
        ">,early-cse,instcombine<no-verify-fixpoint>)";
  if (Error error = builder.parsePassPipeline(passes, pipeline))
    return error;
  passes.run(module, modules);
  return Error::success();
}

Expected<std::string> mlir::softmax::generateCode(Operation *op,
                                                  const Machine &machine,
                                                  CodeFormat format) {
  Expected<std::unique_ptr<TargetMachine>> target = createTarget(machine);
  if (!target)
    return target.takeError();
  LLVMContext context;
  std::unique_ptr<Module> module =
      translateModuleToLLVMIR(op, context, "softmax");
  if (!module)
    return createStringError("the module could not be translated to LLVM IR");
  module->setTargetTriple((*target)->getTargetTriple());
  module->setDataLayout((*target)->createDataLayout());
  for (Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.setDoesNotThrow();
    // Otherwise a spilled vector may straddle two pages, as the stack happens
    // to lie, and its loop takes four times as long.
    if (machine.isX86())
      function.addFnAttr("stackrealign");
  }
  if (Error error = optimize(*module, **target, machine))
    return error;

  SmallString<0> code;
  raw_svector_ostream stream(code);
  if (format == CodeFormat::LLVM) {
    stream << *module;
    return std::string(code);
  }
  legacy::PassManager passes;
  if ((*target)->addPassesToEmitFile(passes, stream, nullptr,
                                     format == CodeFormat::Object
                                         ? CodeGenFileType::ObjectFile
                                         : CodeGenFileType::AssemblyFile))
    return createStringError(machine.triple + " cannot emit such a file");
  passes.run(*module);
  return std::string(code);
}
