// A user's function, compiled for the buffers that it is called with.

#ifndef SOFTMAX_JIT_PROGRAM_H
#define SOFTMAX_JIT_PROGRAM_H

#include "softmax/Driver/Options.h"
#include "softmax/Driver/Signature.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>

namespace llvm::json {
class OStream;
} // namespace llvm::json

namespace mlir::softmax {

struct GradientPassOptions;

struct KernelSummary {
  std::string form;
  unsigned sweeps = 0;
  /// In the syntax of `ProgramOptions::schedule`.
  std::string schedule;
  /// The flat `#softmax.schedule`, with the fields that cannot be pinned.
  std::string attribute;
  /// Every group and field of the `#softmax.plan`, as a JSON object.
  std::string plan;
  /// Where the tuning file would hold this call's schedule, and whether it did.
  TuningKey key;
  bool isTuned = false;
};

/// Machine code for one kind of call. It lasts as long as its program.
struct Executable {
  SoftmaxRtEntry entry = nullptr;
  std::vector<KernelSummary> kernels;
  double compileMilliseconds = 0;
  /// Whether the code came from the disk cache.
  bool isCached = false;
};

/// All methods are safe from many threads and across a fork. An error's text
/// names the cause, at its source location where there is one. A call of a kind
/// that has come before takes no lock and allocates nothing.
class Program {
public:
  /// `source` is MLIR text or bytecode, as a user writes it or of any stage.
  static llvm::Expected<std::unique_ptr<Program>>
  create(llvm::MemoryBufferRef source, const ProgramOptions &options);

  /// The same function as plain loops on the CPU, which shares no rewrite
  /// or lowering with `create`. It has the same arguments. For each result of
  /// the function it has two, both f64 and of that shape: the expected value,
  /// and the error that the numerical contract allows there.
  static llvm::Expected<std::unique_ptr<Program>>
  createReference(llvm::MemoryBufferRef source, const ProgramOptions &options);

  ~Program();

  const Signature &getSignature() const;
  const Messages &getMessages() const;

  /// Checks `arguments` against the function and gives each result's sizes and
  /// dense strides, with no data.
  llvm::Expected<std::vector<SoftmaxRtBuffer>>
  inferResults(llvm::ArrayRef<SoftmaxRtBuffer> arguments);
  /// Gives only the sizes, one result's after another's.
  llvm::Error inferSizes(llvm::ArrayRef<SoftmaxRtBuffer> arguments,
                         llvm::SmallVectorImpl<int64_t> &sizes);

  /// Checks `buffers`, the arguments and then the results, and finds or
  /// compiles code that suits their sizes, strides and addresses.
  llvm::Expected<const Executable *>
  specialize(llvm::ArrayRef<SoftmaxRtBuffer> buffers);

  /// Specializes and calls. On a GPU the work is enqueued on `stream`.
  llvm::Error run(llvm::ArrayRef<SoftmaxRtBuffer> buffers,
                  void *stream = nullptr);

  /// The text after a named stage of the pipeline, or "llvm", "asm" or "ptx".
  /// Given `arguments`, of which only scalars need data, it is the code that a
  /// call with those sizes would run.
  llvm::Expected<std::string>
  emit(llvm::StringRef stage,
       std::optional<llvm::ArrayRef<SoftmaxRtBuffer>> arguments = {});

  /// The text of a module with the functions of `--softmax-gradient`.
  llvm::Expected<std::string> differentiate(const GradientPassOptions &options);

  /// Why the tuning file is not in use, if that is a fault of the file.
  llvm::StringRef getTuningProblem() const;

  /// Adds what is known of one of its executables to an open JSON object.
  void printStatistics(const Executable &executable,
                       llvm::json::OStream &json) const;

private:
  class Impl;
  explicit Program(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_PROGRAM_H
