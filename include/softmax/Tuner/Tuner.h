// Finds the fastest schedules for one call by timing.

#ifndef SOFTMAX_TUNER_TUNER_H
#define SOFTMAX_TUNER_TUNER_H

#include "softmax/Jit/Program.h"
#include "softmax/Jit/TuningFile.h"

namespace mlir::softmax {

/// One call's buffers, on the machine that is being tuned for.
class Bench {
public:
  virtual ~Bench() = default;

  /// For people who read the tuning file, such as "64x1024xf32, f32".
  virtual std::string describeArguments() const = 0;
  /// Makes the call once, and gives the code that it took.
  virtual llvm::Expected<const Executable *> run(Program &program) = 0;
  /// The seconds of one call for each program, which all meet the same machine.
  virtual llvm::Expected<std::vector<double>>
  time(llvm::ArrayRef<Program *> programs) = 0;
};

struct Tuning {
  /// One for each different kernel.
  std::vector<TuningEntry> entries;
  /// With the winning schedules, whose results are yet to be checked.
  std::unique_ptr<Program> program;
  int64_t schedulesTimed = 0;
};

llvm::Expected<Tuning> tune(llvm::MemoryBufferRef source,
                            ProgramOptions options, Bench &bench);

} // namespace mlir::softmax

#endif // SOFTMAX_TUNER_TUNER_H
