// The stages of `makeReference`, in their order.

#ifndef SOFTMAX_LIB_REFERENCE_STAGES_H
#define SOFTMAX_LIB_REFERENCE_STAGES_H

#include "LoopBuilder.h"
#include "Precision.h"
#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// A value of a kernel for which the contract has a bound of its own.
struct ContractForm {
  enum class Kind : uint8_t { Probability, Logarithm };
  Kind kind;
  /// The axis of its sum of exponentials.
  Value axis;
  /// What a probability's exponential is divided or multiplied by, if anything.
  Value divisor, factor;
  /// The max that a logsumexp adds back.
  Value shift;
};
std::optional<ContractForm>
matchContractForm(Value yielded, const PrecisionAnalysis &analysis);

/// What is known of a result's allowed error before its type is lost.
struct ErrorModel {
  Type elementType;
  /// The share of the largest result that any element may be off by. Without
  /// it, a kernel computes a bound for each element.
  std::optional<double> share;
};

/// Makes the function return, after each result, the tensor that its kernel's
/// bound goes to, or else the result again.
SmallVector<ErrorModel> attachBounds(func::FuncOp function, bool onlineDrift);

/// Makes every float but the arguments and constants an f64.
void widenToF64(func::FuncOp function);

/// Replaces a kernel on f64 by loops.
void lowerToPlainLoops(KernelOp kernel);

/// Turns each pair that `attachBounds` made into f64 tensors of the expected
/// value and the whole allowed error.
void finishBounds(func::FuncOp function, ArrayRef<ErrorModel> models);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_REFERENCE_STAGES_H
