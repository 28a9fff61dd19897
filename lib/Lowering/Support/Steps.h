// Keeps the passes in order. Between `--softmax-launch` and
// `--softmax-vectorize`, a launch names the last step that it must have had.

#ifndef SOFTMAX_LOWERING_SUPPORT_STEPS_H
#define SOFTMAX_LOWERING_SUPPORT_STEPS_H

#include "softmax/Dialect/Axes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::softmax {

enum class Step : uint8_t {
  Launch,
  Sweeps,
  Distribute,
  Decompose,
  Strip,
  Vectorize
};

void setStep(LaunchOp launch, Step step);

/// Takes each launch under `root` from the step `needed` to the step `reached`.
/// One that is further on is left alone, and one that is behind is an error
/// that says what to run.
LogicalResult advanceLaunches(Operation *root, Step needed, Step reached,
                              function_ref<LogicalResult(LaunchOp)> advance);

/// Marks a kernel whose one plan is known to fit every call that reaches it.
constexpr StringLiteral kDispatched = "dispatched";

/// Calls `lower` on each kernel under `root`, which must all be dispatched.
LogicalResult forEachDispatched(Operation *root,
                                function_ref<LogicalResult(KernelOp)> lower);

/// Gathers constants, and drops repeated and unused ops. Canonicalization would
/// also merge branches that are to be asked for different strips.
void tidy(Operation *root);

/// The loop of a launch over its units.
scf::ForOp getUnitLoop(LaunchOp launch);

/// Those that the launch has now, outermost first.
template <typename Op>
SmallVector<Op> listOps(Operation *root) {
  SmallVector<Op> ops;
  root->walk<WalkOrder::PreOrder>([&](Op op) { ops.push_back(op); });
  return ops;
}

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_STEPS_H
