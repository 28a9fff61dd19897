// The --tune option: finds the fastest schedule for one call by timing.

#ifndef SOFTMAX_RUN_TUNE_H
#define SOFTMAX_RUN_TUNE_H

#include "Device.h"

#include "softmax/Jit/TuningFile.h"

namespace mlir::softmax::runner {

struct Tuning {
  /// One for each different kernel.
  std::vector<TuningEntry> entries;
  /// With the winning schedules, whose results are yet to be checked.
  std::unique_ptr<Program> program;
  int64_t schedulesTimed = 0;

  /// `device` is null for the CPU, where this overwrites `call`'s results.
  static llvm::Expected<Tuning> search(llvm::MemoryBufferRef source,
                                       ProgramOptions options,
                                       const HostCall &call, Device *device);

  /// For the user, who is told that it went into `path`.
  std::string describe(llvm::StringRef path) const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_TUNE_H
