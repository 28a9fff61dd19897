#include "Linker.h"

#include "softmax/Conversion/CodeGen.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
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
  add("__truncsfbf2", __truncsfbf2);
  add("softmaxRtAllocate", softmaxRtAllocate);
  add("softmaxRtFail", softmaxRtFail);
  add("softmaxRtFree", softmaxRtFree);
  add("softmaxRtLaunch", softmaxRtLaunch);
  add("softmaxRtParallelFor", softmaxRtParallelFor);
  return symbols;
}

Expected<SoftmaxRtEntry> Linker::load(StringRef object, StringRef entry) {
  if (!jit) {
    mlir::softmax::initializeTargets();
    if (Error error = LLJITBuilder()
                          .setPlatformSetUp(setUpInactivePlatform)
                          .create()
                          .moveInto(jit))
      return error;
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
  if (!address)
    return address.takeError();
  return address->toPtr<SoftmaxRtEntry>();
}
