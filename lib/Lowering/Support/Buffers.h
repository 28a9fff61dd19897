// Memory of a worker's own, for values that outlive a loop.

#ifndef SOFTMAX_LOWERING_SUPPORT_BUFFERS_H
#define SOFTMAX_LOWERING_SUPPORT_BUFFERS_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// Columns are transposed four at a time, as every SIMD unit shuffles fours
/// cheaply.
constexpr int64_t kQuad = 4;

constexpr int64_t kLineBytes = 64;

/// Whether `buffer` belongs to a worker or its group, and not to the caller.
inline bool isPrivate(Value buffer) {
  return buffer.getParentRegion()->getParentOfType<LaunchOp>() != nullptr;
}

/// On the stack if it is small, and otherwise in scratch.
Value allocate(LaunchOp launch, Type element, ArrayRef<int64_t> shape);
/// In scratch, which the workers of a group share.
Value allocateShared(LaunchOp launch, Type element, ArrayRef<int64_t> shape);
/// `count`, which is known outside the launch, comes before `shape`.
Value allocateScratch(LaunchOp launch, Type element, Value count,
                      ArrayRef<int64_t> shape);

/// Whether a worker has all of its indices of `axis` at once, as tiles.
bool isInRegisters(Value axis);

/// The most indices that `axis` has at a time.
int64_t countIndices(Value axis);
/// A shape with a place for each index of `axes`, and for those that a tile may
/// reach past their ends.
SmallVector<int64_t> getPaddedShape(ArrayRef<Value> axes);
/// Each axis counted from its first index.
Values getPlaces(CodeBuilder &b, ArrayRef<Value> axes);

/// Accesses of a buffer of that shape.
LoadOp loadPadded(CodeBuilder &b, Value buffer, ValueRange indices);
StoreOp storePadded(CodeBuilder &b, Value value, Value buffer,
                    ValueRange indices);

/// A buffer with one value for each index of some axes.
class Stash {
public:
  Stash(LaunchOp launch, Type element, ArrayRef<Value> axes);

  Value load(CodeBuilder &b) const {
    return loadPadded(b, buffer, getPlaces(b, axes));
  }
  void store(CodeBuilder &b, Value value) const {
    storePadded(b, value, buffer, getPlaces(b, axes));
  }
  Value getBuffer() const { return buffer; }

private:
  Values axes;
  Value buffer;
};

/// The same axes, with the one that has lanes last.
Values putLanesLast(ArrayRef<Value> axes);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_BUFFERS_H
