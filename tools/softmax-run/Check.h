// The --check option: results against plain f64 loops.

#ifndef SOFTMAX_RUN_CHECK_H
#define SOFTMAX_RUN_CHECK_H

#include "CallPlan.h"

namespace mlir::softmax::runner {

class Check {
public:
  /// The reference keeps a value and a bound for each.
  static constexpr double kBytesPerResultElement = 2 * sizeof(double);

  /// Runs the reference. That must precede a call that overwrites an argument.
  static llvm::Expected<Check> prepare(llvm::MemoryBufferRef source,
                                       const Options &options,
                                       const HostCall &call);

  /// The largest error as a share of its bound. If that is over 1, the error
  /// says where.
  llvm::Expected<double> compare(llvm::ArrayRef<Tensor> results) const;

private:
  /// For each result, the expected values and then their bounds.
  std::vector<Tensor> reference;
  std::optional<Tolerance> tolerance;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_CHECK_H
