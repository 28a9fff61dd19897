// Times programs against a copy of the bytes that they must move.

#ifndef SOFTMAX_RUN_TIMING_H
#define SOFTMAX_RUN_TIMING_H

#include "Device.h"

namespace mlir::softmax::runner {

/// Medians, for one call.
struct Timings {
  /// In the order of the programs.
  std::vector<double> seconds;
  double copySeconds = 0;
  /// One read of each argument and one write of each result.
  int64_t bytes = 0;
};

/// The programs and the copy take turns, so that all meet the same machine.
/// `device` is null for the CPU, where the calls overwrite `call`'s results.
llvm::Expected<Timings> timePrograms(llvm::ArrayRef<Program *> programs,
                                     const HostCall &call, Device *device);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_TIMING_H
