#include "Linker.h"

#include "softmax/Conversion/CodeGen.h"
#include "softmax/Driver/Status.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace llvm;
using namespace llvm::orc;
using mlir::softmax::Linker;

Linker::Linker() = default;
Linker::~Linker() = default;

/// By address, since a library that holds the runtime may hide its symbols.
static SymbolMap getRuntimeSymbols(LLJIT &jit) {
  SymbolMap symbols;
  auto add = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {ExecutorAddr::fromPtr(function),
                                          JITSymbolFlags::Exported |
                                              JITSymbolFlags::Callable};
  };
  add("__truncdfbf2", __truncdfbf2);
  add("__truncsfbf2", __truncsfbf2);
  add("softmaxRtAllocate", softmaxRtAllocate);
  add("softmaxRtAllocateTemporary", softmaxRtAllocateTemporary);
  add("softmaxRtFail", softmaxRtFail);
  add("softmaxRtFree", softmaxRtFree);
  add("softmaxRtFreeTemporary", softmaxRtFreeTemporary);
  add("softmaxRtLaunch", softmaxRtLaunch);
  add("softmaxRtParallelFor", softmaxRtParallelFor);
  return symbols;
}

/// By name, since the process's own symbols lack what only a plugin has loaded.
static Expected<JITDylibSP> findSystemLibraries(LLJIT &jit) {
  JITDylib &system = jit.getExecutionSession().createBareJITDylib("system");
  for (const char *name : {"libm.so.6", "libgcc_s.so.1"}) {
    auto generator =
        DynamicLibrarySearchGenerator::Load(name, /*GlobalPrefix=*/'\0');
    if (!generator)
      return generator.takeError();
    system.addGenerator(std::move(*generator));
  }
  return &system;
}

Expected<SoftmaxRtEntry> Linker::load(StringRef object, StringRef entry) {
  if (!jit) {
    mlir::softmax::initializeTargets();
    if (Error error = LLJITBuilder()
                          .setPlatformSetUp(setUpInactivePlatform)
                          .setProcessSymbolsJITDylibSetup(findSystemLibraries)
                          .create()
                          .moveInto(jit))
      return error;
    jit->getExecutionSession().setErrorReporter(
        [this](Error error) { cause = toString(std::move(error)); });
  }
  Expected<JITDylib &> library = jit->createJITDylib(std::to_string(loaded++));
  if (!library)
    return library.takeError();
  if (Error error = library->define(absoluteSymbols(getRuntimeSymbols(*jit))))
    return error;
  if (Error error =
          jit->addObjectFile(*library, MemoryBuffer::getMemBufferCopy(object)))
    return error;
  Expected<ExecutorAddr> address = jit->lookup(*library, entry);
  if (!address) {
    std::string effect = toString(address.takeError());
    return mlir::softmax::makeFailure(
        SOFTMAX_INVALID_PROGRAM,
        "cannot link the compiled code: " +
            (cause.empty() ? effect : std::exchange(cause, "")));
  }
  return address->toPtr<SoftmaxRtEntry>();
}
