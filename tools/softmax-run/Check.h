// The --check option: results against the reference's plain loops.

#ifndef SOFTMAX_RUN_CHECK_H
#define SOFTMAX_RUN_CHECK_H

#include "CallPlan.h"

namespace mlir::softmax::runner {

class Check {
public:
  /// What a check needs beyond the call's buffers and the reference's own
  /// temporaries.
  static double estimateBytes(const CallPlan &plan, const Options &options);

  /// Keeps what the call will overwrite, so it must precede the call.
  static llvm::Expected<Check> prepare(llvm::MemoryBufferRef source,
                                       const Options &options,
                                       const HostCall &call);

  /// Runs the reference, which tests no sizes, so it must follow a call that
  /// succeeded. Gives the largest error as a share of its bound. If that is
  /// over 1, the error says where.
  llvm::Expected<double> run() const;

private:
  std::unique_ptr<Program> reference;
  std::vector<Tensor> arguments;
  /// The call's results, or the stored ones.
  std::vector<Tensor> judged;
  std::optional<Tolerance> tolerance;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_CHECK_H
