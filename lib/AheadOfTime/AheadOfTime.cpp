#include "softmax/AheadOfTime/AheadOfTime.h"

#include "CInterface.h"
#include "softmax/Conversion/CodeGen.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Driver/Derivation.h"
#include "softmax/Driver/Source.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::softmax;
using llvm::Error;
using llvm::Expected;

static constexpr StringLiteral kSizesSymbol = "softmaxSizes";
/// The runtime keeps their buffers on the stack.
static constexpr size_t kMaxBuffers = 256;

/// With the functions' suffixes, no name is a keyword or one of libc's.
static std::string makeIdentifier(StringRef text) {
  std::string name = !text.empty() && llvm::isAlpha(text.front()) ? "" : "f";
  for (char c : text)
    name += llvm::isAlnum(c) ? c : '_';
  return name;
}

/// Code for separate buffers is right in place too where the JIT would compile
/// the same code for that.
static std::vector<uint64_t> findOverwritable(func::FuncOp function) {
  Builder builder(function);
  std::vector<uint64_t> masks;
  for (Value result : function.front().getTerminator()->getOperands()) {
    uint64_t &mask = masks.emplace_back(0);
    for (BlockArgument argument : function.getArguments()) {
      unsigned number = argument.getArgNumber();
      if (number < 64 && argument.getType() == result.getType() &&
          writesResultDirectly(result, builder.getI64IntegerAttr(number)))
        mask |= uint64_t(1) << number;
    }
  }
  return masks;
}

/// So that any number of objects link into one program.
static void hideFunctions(ModuleOp module) {
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal())
      function.setLinkage(LLVM::Linkage::Internal);
}

static Expected<CompiledObject> compile(Derivation &program, StringRef name) {
  const Signature &signature = program.signature;
  if (signature.arguments.size() + signature.results.size() > kMaxBuffers)
    return llvm::createStringError(
        "a C function has at most %zu arguments and results", kMaxBuffers);
  CInterface interface{makeIdentifier(name.empty() ? signature.name : name),
                       signature, program.machine,
                       findOverwritable(getEntry(*program.derived))};
  if (!name.empty() && interface.name != name)
    return llvm::createStringError(
        "the name must start with a letter, and have only letters, digits and "
        "underscores");

  FirstError diagnostics(&program.context);
  OwningOpRef<ModuleOp> module = program.derived->clone();
  func::FuncOp entry = getEntry(*module);
  entry.setName(kEntrySymbol);
  // The C functions take dense buffers, whatever the source's attributes say.
  entry.removeArgAttrsAttr();
  entry.removeResAttrsAttr();
  // Later chips run the object too. Pinned fields need only suit this one.
  PipelineOptions portable = program.pipeline;
  if (program.machine.isGpu())
    portable.processor += "+";
  PassManager scheduling(&program.context);
  addStages(scheduling, portable, Stage::Schedule, Stage::Schedule);
  if (failed(scheduling.run(*module)) ||
      failed(program.runStages(*module, Stage::Bufferize, Stage::Target)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  module->push_back(program.sizes->cloneOnBuffers(kSizesSymbol));
  if (failed(
          program.runStages(*module, Stage::LLVMDialect, Stage::LLVMDialect)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  hideFunctions(*module);
  if (failed(parseSourceString(
          interface.writeDefinitions(kEntrySymbol, kSizesSymbol),
          module->getBody(),
          ParserConfig(&program.context, /*verifyAfterParse=*/false))) ||
      failed(verify(*module)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);

  Expected<std::string> object =
      generateCode(*module, program.host, CodeFormat::Object);
  if (!object)
    return object.takeError();
  return CompiledObject{std::move(*object), interface.writeHeader(),
                        program.messages.warnings};
}

Expected<CompiledObject>
softmax::compileAheadOfTime(llvm::MemoryBufferRef source,
                            const ProgramOptions &options, StringRef name) {
  Derivation program;
  if (Error error = program.load(source, options, /*asReference=*/false))
    return error;
  if (program.lowered)
    return llvm::createStringError(source.getBufferIdentifier() +
                                   " is already on buffers; compile its "
                                   "source, or a stage before bufferize");
  return compile(program, name);
}
