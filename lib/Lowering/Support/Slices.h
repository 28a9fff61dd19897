// The ops that a value is computed by.

#ifndef SOFTMAX_LOWERING_SUPPORT_SLICES_H
#define SOFTMAX_LOWERING_SUPPORT_SLICES_H

#include "softmax/Dialect/Axes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::softmax {

/// The operands of `op`, and the values that its regions take from outside.
Values getInputs(Operation *op);

/// `roots` and the ops behind them, in the order of the program. Only inputs
/// that `follows` accepts lead any further.
SmallVector<Operation *> findSlice(ArrayRef<Operation *> roots,
                                   function_ref<bool(Value)> follows);

/// Copies the slice of `root` to where `b` builds, and gives the copy of
/// `root`.
Operation *cloneSlice(OpBuilder &b, Operation *root, IRMapping &copies,
                      function_ref<bool(Value)> follows);

/// Moves into the first region of `branch` the ops in front of it that nothing
/// else needs, in order. Of those that write, only `mayMove` lets any go.
void sinkInto(scf::IfOp branch, function_ref<bool(Operation *)> mayMove = {});

/// Whether `index` rises by one with `axis`.
bool stepsWith(Value index, Value axis, const Variance &variance);
/// Whether neighbouring indices of `axis` name neighbours in memory.
bool isContiguous(AccessOpInterface access, Value axis,
                  const Variance &variance);

/// Whether to store `value` rather than compute it twice for an index of
/// `axis`.
bool isCostly(Value value, Value axis, const Variance &variance);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_SLICES_H
