// A user's function, read and taken through the stages that know no sizes.

#ifndef SOFTMAX_DRIVER_DERIVATION_H
#define SOFTMAX_DRIVER_DERIVATION_H

#include "softmax/Driver/Options.h"
#include "softmax/Driver/Signature.h"
#include "softmax/Driver/SizeProgram.h"
#include "softmax/Pipelines/Pipelines.h"
#include "softmax/Schedule/Choose.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::softmax {

/// The entry's name in an object. The user's might be one that the code calls,
/// such as `tanh`.
constexpr StringLiteral kEntrySymbol = "softmaxEntry";

struct Derivation {
  Derivation();

  /// With `asReference`, `derived` is the function's reference.
  llvm::Error load(llvm::MemoryBufferRef source, const ProgramOptions &options,
                   bool asReference);
  LogicalResult runStages(ModuleOp module, Stage first, Stage last);

  MLIRContext context;
  PipelineOptions pipeline;
  Preferences preferences;
  Machine machine, host;

  /// As the user wrote it, and after the stages that know no sizes.
  OwningOpRef<ModuleOp> parsed, derived;
  /// The user's module if that is on buffers. `parsed` is then its source.
  OwningOpRef<ModuleOp> lowered;
  bool isReference = false;
  Messages messages;
  Signature signature;
  std::optional<SizeProgram> sizes;

private:
  llvm::Error readOptions(const ProgramOptions &options);
  LogicalResult parse(llvm::MemoryBufferRef source, StringRef entry);
  LogicalResult makeIntoReference();
};

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_DERIVATION_H
