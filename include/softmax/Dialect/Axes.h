// The axes of the stages between a kernel and its loops, and what varies along
// them.

#ifndef SOFTMAX_DIALECT_AXES_H
#define SOFTMAX_DIALECT_AXES_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// The axis of a range, a sweep or a strip, and null for any other op.
Value getDefinedAxis(Operation *op);

/// The range that `value` is or narrows. Null if it is no such axis.
RangeOp getRange(Value value);

inline const Tiling &getTiling(Value axis) {
  return getRange(axis).getTiling().getFields();
}

/// The values that vary along `axis`, itself among them.
DenseSet<Value> findVarying(Value axis);

/// A snapshot of the axes along which each value of a launch varies.
class Variance {
public:
  explicit Variance(LaunchOp launch);

  /// Outermost first. A value that is newer than the snapshot has none.
  ArrayRef<Value> axesOf(Value value) const;
  /// Those of any of `values`.
  Values axesOf(ValueRange values) const;
  bool varies(Value value, Value axis) const {
    return llvm::is_contained(axesOf(value), axis);
  }

private:
  DenseMap<Value, Values> axes;
  DenseMap<Value, unsigned> order;
};

/// `role` is the word before `value` in the syntax of `op`.
LogicalResult verifyIsAxis(Operation *op, Value value, StringRef role);
/// Checks that no branch, bound or loop's result varies along `axis`.
LogicalResult verifyUsesOfAxis(Value axis);

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_AXES_H
