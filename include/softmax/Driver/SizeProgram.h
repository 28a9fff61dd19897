// Works out a call's sizes before any code exists for it.

#ifndef SOFTMAX_DRIVER_SIZEPROGRAM_H
#define SOFTMAX_DRIVER_SIZEPROGRAM_H

#include "softmax/Runtime.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::softmax {

/// The part of a function that computes sizes from its arguments' sizes and
/// integer values, which is run by folding its ops.
class SizeProgram {
public:
  using Sizes = SmallVector<int64_t, 4>;
  struct Outcome {
    SmallVector<Sizes> results;
    /// Of each kernel that stands directly in the function.
    SmallVector<Sizes> extents, divisors;
  };

  static FailureOr<SizeProgram> create(func::FuncOp function);

  /// Fails, with a diagnostic, where a `softmax.require` does.
  FailureOr<Outcome> run(ArrayRef<SoftmaxRtBuffer> arguments) const;

  /// The same as a function to compile. It takes the arguments as buffers, and
  /// one more that it fills with the results' sizes.
  func::FuncOp cloneOnBuffers(StringRef name) const;

  /// Whether sizes depend on the value of a scalar argument.
  bool reads(unsigned argument) const { return scalarsRead[argument]; }

private:
  OwningOpRef<func::FuncOp> function;
  llvm::BitVector scalarsRead;
  /// How the returned values divide among results and kernels.
  SmallVector<size_t> resultRanks, kernelAxes, kernelDivisors;
};

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_SIZEPROGRAM_H
