// Decides which variant of a function a call needs.

#ifndef SOFTMAX_JIT_SPECIALIZER_H
#define SOFTMAX_JIT_SPECIALIZER_H

#include "Buffers.h"
#include "softmax/Driver/SizeProgram.h"
#include "softmax/Jit/Program.h"

namespace mlir::softmax {

/// All that compiled code depends on, beyond the function itself. It names no
/// size, so calls of many sizes share it.
struct Variant {
  /// For each argument and then each result, a dictionary of attributes.
  ArrayAttr buffers;
  /// For each kernel that stands directly in the function, its schedules.
  ArrayAttr schedules;
  /// How this call came by them, which the code does not depend on.
  std::vector<KernelSummary> kernels;

  /// Puts the attributes on a copy of the function that this was chosen for.
  void applyTo(func::FuncOp function) const;
};

class Specializer {
public:
  /// `function` has been through the stages before scheduling. `device` is a
  /// GPU's name.
  Specializer(func::FuncOp function, const Signature &signature,
              const Preferences &preferences, StringRef device);

  /// Failures are reported to the context.
  FailureOr<Variant> choose(ArrayRef<SoftmaxRtBuffer> buffers,
                            ArrayRef<int> aliases,
                            const SizeProgram::Outcome &sizes,
                            const Machine &machine,
                            const TunedSchedules &tuned) const;

private:
  struct Kernel {
    mutable KernelOp op;
    KernelProfile profile;
    /// For its `TuningKey`.
    std::string description;
  };

  /// Fills in how it was chosen.
  FailureOr<ArrayAttr> schedule(const Kernel &kernel, const CallShape &call,
                                const Machine &machine,
                                const TunedSchedules &tuned,
                                KernelSummary &summary) const;

  mutable func::FuncOp function;
  const Signature &signature;
  const Preferences &preferences;
  std::string device;
  std::vector<Kernel> kernels;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_SPECIALIZER_H
