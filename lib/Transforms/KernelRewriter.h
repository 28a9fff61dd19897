// Edits the scalar program of one kernel, and drives rules over it.

#ifndef SOFTMAX_LIB_TRANSFORMS_KERNELREWRITER_H
#define SOFTMAX_LIB_TRANSFORMS_KERNELREWRITER_H

#include "softmax/Dialect/AxisAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::softmax {

/// Builds the scalar ops that the passes have in common.
class ScalarBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value constant(Type type, double value);
  /// Extends or rounds a float to `type`.
  Value convert(Value value, Type type);
  Value reduce(ReduceKind kind, Value value, Value axis);
  Value isMinusInfinity(Value value);
  /// `condition ? replacement : value`
  Value replaceWhere(Value condition, double replacement, Value value);
  /// A shift that never gives inf - inf.
  Value zeroIfInfinite(Value max);
};

/// `op` and the ops of its block that it depends on.
SetVector<Operation *> getSliceInBlock(Operation *op);

/// Whether a product of 16-bit floats serves only as the term of a sum.
bool isNarrowTerm(arith::MulFOp product);

/// New ops go at the end of the body and may replace any value: `tidy` puts
/// them in order. The analysis knows only the ops that the last `tidy` saw.
class KernelRewriter : public ScalarBuilder {
public:
  /// Rewrites at one op and succeeds, or changes no existing op and fails.
  using Rule = LogicalResult (*)(Operation *, KernelRewriter &);
  struct Refusal {
    Location location;
    std::string reason;
  };

  explicit KernelRewriter(KernelOp kernel);

  KernelOp getKernel() const { return kernel; }
  const AxisAnalysis &getAnalysis() const { return analysis; }
  bool varies(Value value, Value axis) const {
    return analysis.varies(value, positionOf(axis));
  }
  unsigned sweepsBefore(Value value, Value axis) const {
    return analysis.sweepsBefore(value, positionOf(axis));
  }
  Value extentOf(Value axis) { return kernel.getExtents()[positionOf(axis)]; }

  /// Replaces a sum by a product that may be NaN over an empty axis. Where an
  /// output could show that, a select keeps the sum's 0.
  void replaceSum(ReduceOp sum, Value replacement);

  /// Sorts the body, merges equal ops, drops dead ones and analyses it anew.
  void tidy();

  /// Applies the first of `rules` that matches anywhere, until none does.
  /// Returns whether any did.
  bool applyRules(ArrayRef<Rule> rules);

  /// Fails, and keeps the reason until the kernel next changes.
  LogicalResult decline(Operation *op, const Twine &reason);
  void reportRefusals() const;

private:
  bool applyFirstMatch(ArrayRef<Rule> rules);
  bool showsWhenEmpty(ReduceOp sum);

  KernelOp kernel;
  AxisAnalysis analysis;
  SmallVector<Refusal> refusals;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_KERNELREWRITER_H
