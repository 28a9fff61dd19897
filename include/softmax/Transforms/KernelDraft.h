// Builds a kernel whose axes and operands come to light along with its body.

#ifndef SOFTMAX_TRANSFORMS_KERNELDRAFT_H
#define SOFTMAX_TRANSFORMS_KERNELDRAFT_H

#include "softmax/Dialect/AxisAnalysis.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::softmax {

/// `axis floordiv divisor`, the axis alone, or with neither 0.
struct Index {
  Value axis = nullptr, divisor = nullptr;

  bool isAxis() const { return axis && !divisor; }
  bool operator==(const Index &other) const {
    return axis == other.axis && divisor == other.divisor;
  }
};
using Indices = SmallVector<Index, 4>;

/// The indices of one of a kernel's buffers, in terms of its own axes.
Indices getIndices(KernelOp kernel, unsigned buffer);

/// The same indices along the axes that `axes` maps theirs to.
Indices translate(Indices indices, const IRMapping &axes);

class KernelDraft {
public:
  struct Access {
    Value buffer;
    Indices indices;
    Value element;
  };

  explicit KernelDraft(Location location);

  /// Appends to the body.
  ImplicitLocOpBuilder &getBuilder() { return builder; }

  Value addAxis(Value extent);
  Value getExtent(Value axis) const;
  void setExtent(Value axis, Value extent);
  /// The value of an index inside the body.
  Value evaluate(Index index);

  /// An element of `buffer`. Equal reads give one value.
  Value read(Value buffer, const Indices &indices);
  ArrayRef<Access> getReads() const { return reads; }
  void write(Value destination, const Indices &indices, Value element);

  /// Gives null if the kernel would be over one of its limits.
  KernelOp finish(OpBuilder &outside);

private:
  bool isWithinLimits();
  AffineMap getMap(const Access &access, ArrayRef<Value> divisors) const;

  Block body;
  ImplicitLocOpBuilder builder;
  SmallVector<Value> extents;
  SmallVector<Access> reads, writes;
};

/// A kernel's axes, reads and ops in a draft, which drops what stays unused.
struct KernelCopy {
  explicit KernelCopy(KernelOp kernel);
  /// With the kernel's axes in this order.
  KernelCopy(KernelOp kernel, ArrayRef<unsigned> order);

  void writeOutput(unsigned output);
  void writeOutputs();
  /// Writes a value of the kernel to a new tensor, with a dimension for each of
  /// `axes`.
  void writeNew(OpBuilder &outside, Value value, AxisSet axes);
  Indices getIndices(AxisSet axes);

  KernelOp kernel;
  KernelDraft draft;
  IRMapping values;
};

} // namespace mlir::softmax

#endif // SOFTMAX_TRANSFORMS_KERNELDRAFT_H
