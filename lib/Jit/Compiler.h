// Takes one function through the pipeline, once for each variant.

#ifndef SOFTMAX_JIT_COMPILER_H
#define SOFTMAX_JIT_COMPILER_H

#include "Linker.h"
#include "Specializer.h"
#include "softmax/Driver/Derivation.h"

#include <list>

namespace mlir::softmax {

/// For one thread at a time, but for the const methods.
class Compiler : Derivation {
public:
  llvm::Error load(llvm::MemoryBufferRef source, const ProgramOptions &options,
                   bool asReference);

  const Signature &getSignature() const { return signature; }
  bool sizesDependOn(unsigned argument) const { return sizes->reads(argument); }
  int64_t getNumCompilations() const { return compilations; }
  StringRef getTuningProblem() const { return tuningProblem; }

  llvm::Expected<std::vector<SoftmaxRtBuffer>>
  inferResults(ArrayRef<SoftmaxRtBuffer> arguments);
  llvm::Expected<const Executable *> compile(ArrayRef<SoftmaxRtBuffer> buffers,
                                             ArrayRef<int> aliases);
  llvm::Expected<std::string>
  emit(StringRef stage, std::optional<ArrayRef<SoftmaxRtBuffer>> arguments);
  llvm::Expected<std::string> differentiate(const GradientPassOptions &options);
  const Messages &getMessages() const { return messages; }

private:
  void readTuning(const ProgramOptions &options);
  llvm::Expected<Variant> chooseVariant(ArrayRef<SoftmaxRtBuffer> buffers,
                                        ArrayRef<int> aliases,
                                        bool mayBeTuned = true);
  llvm::Expected<const Executable *> getExecutable(const Variant &variant);
  std::string describeForCache(ModuleOp module) const;
  llvm::Expected<std::string> makeObject(const Variant &variant,
                                         bool &isCached);

  TunedSchedules tuned;
  std::string tuningProblem, cacheDirectory;
  double derivationMilliseconds = 0;
  std::optional<Specializer> specializer;

  Linker linker;
  /// Those of one variant share their code, and differ in their summaries.
  DenseMap<std::pair<Attribute, Attribute>, std::list<Executable>> executables;
  std::atomic<int64_t> compilations = 0;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_COMPILER_H
