// What part of a softmax a value is, whichever ops spell it. The contract has
// tight bounds for some. This shares no matcher with the compiler's rules.

#ifndef SOFTMAX_LIB_REFERENCE_CONTRACTFORMS_H
#define SOFTMAX_LIB_REFERENCE_CONTRACTFORMS_H

#include "mlir/IR/Operation.h"

namespace mlir::softmax {

enum class ContractForm : uint8_t {
  /// s: a value that is fixed to the bit, or the max of some.
  Score,
  /// These three can stand beside any other form, as a mask's value does.
  Constant,
  One,
  /// A constant from which a reduction starts.
  Start,
  /// s - m
  Shifted,
  /// exp(s) or exp(s - m)
  Exp,
  /// d, a sum of those
  Sum,
  /// 1 / d
  Inverse,
  /// exp(s - m) / d
  Probability,
  /// log d
  LogSum,
  /// m + log d
  LogSumExp,
  /// (s - m) - log d, or its negative, a loss
  LogProbability,
  /// None of those, but its error follows its own size and that of its terms,
  /// however small they are. So it is with a soft-capped or scaled softmax.
  Relative,
  Other
};

/// The form of `result`, from those of its op's float operands and yields.
/// `isExact` says that the contract fixes it to the bit.
ContractForm deriveForm(OpResult result, ArrayRef<ContractForm> sources,
                        bool isExact);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_REFERENCE_CONTRACTFORMS_H
