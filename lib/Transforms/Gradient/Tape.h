// A kernel's scalar program, to which its adjoint is appended. It is no kernel
// itself: kernels are cut from it, and each computes again what is not stored.

#ifndef SOFTMAX_LIB_TRANSFORMS_GRADIENT_TAPE_H
#define SOFTMAX_LIB_TRANSFORMS_GRADIENT_TAPE_H

#include "softmax/Dialect/AxisAnalysis.h"
#include "softmax/Transforms/KernelDraft.h"

#include "mlir/IR/OwningOpRef.h"

namespace mlir::softmax {

class Tape {
public:
  struct Write {
    Value value;
    Indices indices;
  };

  /// The results of `kernel` from `firstSaved` on are read, and not computed
  /// again. Kernels are built at `outside`.
  Tape(KernelOp kernel, unsigned firstSaved, OpBuilder &outside);

  /// The copy of the kernel, with plain reductions for `online` and `moments`.
  KernelOp getProgram() const { return *program; }
  /// Appends to the program.
  CodeBuilder &getBuilder() { return builder; }

  Value addAxis(Value extent);
  Value getAxis(unsigned position) const { return axes[position]; }
  Value getExtent(Value axis) { return extents[axesOf(axis).list().front()]; }
  AxisSet axesOf(Value value);
  AxisSet axesOf(const Indices &indices);
  bool varies(Value value, Value axis) {
    return axesOf(value).contains(axesOf(axis));
  }

  Value read(Value tensor, const Indices &indices);
  /// Gives a tensor for each write, from one kernel.
  SmallVector<Value> write(ArrayRef<Write> writes);
  /// Gives `value` a kernel, so that later kernels read it. Its last dimensions
  /// are those of `like`. The values with `sharesKernel` get the same one, as
  /// far as none needs another.
  void store(Value value, const Indices &like = {}, bool sharesKernel = false);
  /// Whether a kernel was over its limits, so that its tensors have no values.
  bool hasOverflowed() const { return overflowed; }

private:
  struct Source {
    Value tensor;
    Indices indices;
  };

  SmallVector<Value> buildKernel(ArrayRef<Write> writes);
  /// Builds the kernel of a value that still waits for one.
  void flush(Value value);
  void setSource(Value value, Value tensor, const Indices &indices);

  OpBuilder &outside;
  OwningOpRef<KernelOp> program;
  CodeBuilder builder;
  SmallVector<Value> axes, extents;
  DenseMap<Value, AxisSet> knownAxes;
  DenseMap<Value, Source> stored;
  llvm::MapVector<Value, Indices> waiting;
  DenseSet<Value> shared;
  bool overflowed = false;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_GRADIENT_TAPE_H
