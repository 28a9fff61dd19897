// Along which axes each value of a kernel varies, and how many sweeps it costs.

#ifndef SOFTMAX_DIALECT_AXISANALYSIS_H
#define SOFTMAX_DIALECT_AXISANALYSIS_H

#include "softmax/Dialect/Ops.h"

#include <array>

namespace mlir::softmax {

/// A set of a kernel's axes, by position.
class AxisSet {
public:
  AxisSet() = default;
  static AxisSet of(unsigned axis) { return AxisSet(1U << axis); }
  /// The axes that an operand's indices use.
  static AxisSet of(AffineMap map);

  bool empty() const { return bits == 0; }
  bool contains(unsigned axis) const { return (bits >> axis & 1) != 0; }
  bool contains(AxisSet other) const { return (other - *this).empty(); }
  SmallVector<unsigned> list() const;

  AxisSet operator|(AxisSet other) const { return AxisSet(bits | other.bits); }
  AxisSet operator&(AxisSet other) const { return AxisSet(bits & other.bits); }
  AxisSet operator-(AxisSet other) const { return AxisSet(bits & ~other.bits); }
  bool operator==(AxisSet other) const { return bits == other.bits; }

private:
  explicit AxisSet(uint32_t bits) : bits(bits) {}
  uint32_t bits = 0;
};

/// The position of an axis, given its block argument.
inline unsigned positionOf(Value axis) {
  return cast<BlockArgument>(axis).getArgNumber();
}

/// A snapshot of one kernel: compute it again after a rewrite. Values from
/// outside the kernel vary along nothing and cost nothing.
class AxisAnalysis {
public:
  explicit AxisAnalysis(KernelOp kernel);

  AxisSet axesOf(Value value) const { return facts.lookup(value).axes; }
  bool varies(Value value, unsigned axis) const {
    return axesOf(value).contains(axis);
  }

  /// The axes along which any result of `op` varies.
  AxisSet axesOf(Operation *op) const;

  /// How many sweeps along `axis` must finish before `value` is known.
  unsigned sweepsBefore(Value value, unsigned axis) const {
    return facts.lookup(value).sweeps[axis];
  }

  /// The sweeps along `axis` of the whole kernel, with the one that writes.
  unsigned countSweeps(unsigned axis) const;

  /// The axis that the kernel's rows run along: of those that are reduced once
  /// per row, the one with the most sweeps. With no such reduction it is the
  /// first output's last axis, if it has one.
  std::optional<unsigned> getRowAxis() const;

  /// The axes that tell one row from another if rows run along `rowAxis`.
  AxisSet getBatchAxes(std::optional<unsigned> rowAxis) const;

  /// The collectives that sweep `rowAxis` and have one answer for each row.
  SmallVector<CollectiveOpInterface> getRowCollectives(unsigned rowAxis) const;

private:
  struct Facts {
    AxisSet axes;
    std::array<uint16_t, kMaxAxes> sweeps{};
  };

  void visit(Operation &op);

  mutable KernelOp kernel;
  DenseMap<Value, Facts> facts;
};

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_AXISANALYSIS_H
