// The compiler as a list of named stages.

#ifndef SOFTMAX_PIPELINES_PIPELINES_H
#define SOFTMAX_PIPELINES_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Error.h"

namespace mlir::softmax {

enum class Form : uint8_t { Auto, Safe, Online, Blocked, AsWritten };

llvm::Expected<Form> parseForm(StringRef name);

struct PipelineOptions {
  /// As `Machine::get` takes them.
  std::string target = "cpu", processor;
  Form form = Form::Auto;
  /// 0 leaves it to the schedule.
  int64_t blockSize = 0;
  bool batchInvariant = false;
  bool anyAlignment = false;
  /// As `PinnedFields::parse` takes them.
  std::string scheduleFields;
  /// Whether IR on buffers carries its source, without which it cannot be run.
  bool keepSource = false;

  /// Whether `online` ops that name no block size get the blocked form.
  bool prefersBlocks() const {
    return form == Form::Auto || form == Form::Blocked;
  }
};

/// In the order that they run. Those before `Schedule` know neither the target
/// nor any size that the IR does not state.
enum class Stage : uint8_t {
  Import,
  Expand,
  Fuse,
  Stabilize,
  Online,
  Hoist,
  Block,
  Schedule,
  Bufferize,
  Dispatch,
  Factor,
  Launch,
  Sweeps,
  Distribute,
  Decompose,
  Overlap,
  Pack,
  Strip,
  Vectorize,
  Loops,
  Target,
  LLVMDialect,
  /// Not a stage: what follows the last.
  End
};

/// The stages' names, in order.
ArrayRef<StringLiteral> getStageNames();

/// Adds the passes of the stages from `first` to `last`, on a module.
void addStages(OpPassManager &passes, const PipelineOptions &options,
               Stage first, Stage last);

/// What `makeReference` needs first. All are upstream's passes.
void addStagesBeforeReference(OpPassManager &passes);

/// Registers `--softmax-to-cpu`, `--softmax-to-nvvm` and their named parts.
void registerPipelines();

} // namespace mlir::softmax

#endif // SOFTMAX_PIPELINES_PIPELINES_H
