// What a run prints: results, timings and statistics.

#ifndef SOFTMAX_RUN_REPORT_H
#define SOFTMAX_RUN_REPORT_H

#include "Timing.h"

namespace mlir::softmax::runner {

/// A row on each line. Long results show only their edges.
void printResults(llvm::ArrayRef<Tensor> results, llvm::raw_ostream &stream);

struct Statistics {
  const Program *program = nullptr;
  const Executable *executable = nullptr;
  /// Null on the CPU.
  const Device *device = nullptr;
  std::optional<SimulatorCounters> counters;
  /// The worst error that --check found, over its bound.
  std::optional<double> shareOfBound;
  /// Of one program.
  std::optional<Timings> timings;

  void printTimings(llvm::raw_ostream &stream) const;
  void printJson(llvm::raw_ostream &stream) const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_REPORT_H
