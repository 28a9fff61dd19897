// Decides which variant of a function a call needs.

#ifndef SOFTMAX_JIT_SPECIALIZER_H
#define SOFTMAX_JIT_SPECIALIZER_H

#include "Buffers.h"
#include "SizeProgram.h"
#include "softmax/Jit/Program.h"

namespace mlir::softmax {

/// All that compiled code depends on, beyond the function itself. It names no
/// size, so calls of many sizes share it.
struct Variant {
  /// For each argument and then each result, a dictionary of attributes.
  ArrayAttr buffers;
  /// For each kernel that stands directly in the function, its schedules.
  ArrayAttr schedules;

  /// Puts the attributes on a copy of the function that this was chosen for.
  void applyTo(func::FuncOp function) const;
};

class Specializer {
public:
  /// `function` has been through the stages before scheduling.
  Specializer(func::FuncOp function, const Signature &signature);

  /// Failures are reported to the context.
  FailureOr<Variant> choose(ArrayRef<SoftmaxRtBuffer> buffers,
                            ArrayRef<int> aliases,
                            const SizeProgram::Outcome &sizes,
                            const Machine &machine,
                            const Preferences &preferences) const;

  std::vector<KernelSummary> summarize(const Variant &variant) const;

private:
  mutable func::FuncOp function;
  const Signature &signature;
  SmallVector<std::pair<KernelOp, KernelProfile>, 1> kernels;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_SPECIALIZER_H
