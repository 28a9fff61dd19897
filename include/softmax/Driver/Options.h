// What a user can ask of the compiler, just in time or ahead of it.

#ifndef SOFTMAX_DRIVER_OPTIONS_H
#define SOFTMAX_DRIVER_OPTIONS_H

#include "softmax/Driver/TuningKey.h"
#include "softmax/Runtime.h"

#include <optional>

namespace mlir::softmax {

struct ProgramOptions {
  /// May be empty if the module has one public function.
  std::string entry;
  /// "cpu" or "cuda".
  std::string target = "cpu";
  /// The GPU to compile for, such as "sm_90". By default it is `device`'s.
  std::string chip;
  /// The CPU to compile for, by LLVM's name. By default it is the host.
  std::string cpu;
  /// The GPU that calls run on. Null for the CPU, or if nothing is run.
  SoftmaxRtDevice *device = nullptr;
  /// "auto", "safe", "online", "blocked" or "as-written".
  std::string form = "auto";
  /// 0 leaves it to the schedule.
  int64_t blockSize = 0;
  /// Fields of `#softmax.plan`, such as "workers = 64, width = 4", for
  /// every kernel that has no schedule of its own.
  std::string schedule;
  bool batchInvariant = false;
  /// Empty for the user's own, or "off".
  std::string cacheDir, tuningFile;
  /// Schedules on trial, which stand in for the tuning file.
  std::optional<TunedSchedules> trial;
};

/// What the rules say of a program, a line for each diagnostic.
struct Messages {
  std::string warnings, remarks;
};

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_OPTIONS_H
