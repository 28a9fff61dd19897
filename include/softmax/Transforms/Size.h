// Enough algebra on dynamic sizes to see through a front end's shape code.

#ifndef SOFTMAX_TRANSFORMS_SIZE_H
#define SOFTMAX_TRANSFORMS_SIZE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::softmax {

/// A constant times some unknowns. Sizes that compare equal are equal in every
/// call; the others may be too.
class Size {
public:
  explicit Size(int64_t constant = 1) : factor(constant) {}
  static Size of(OpFoldResult value);
  static Size of(Value tensor, int64_t dimension);
  static SmallVector<Size, 4> allOf(Value tensor);

  std::optional<int64_t> getConstant() const;
  /// Whether it is made of tensors' dimensions, and so cannot be negative.
  bool isOfDimensions() const;
  /// Whether nothing simpler is known than that it is this dimension.
  bool isDimension(Value tensor, int64_t dimension) const;

  bool operator==(const Size &other) const;
  bool operator!=(const Size &other) const { return !(*this == other); }
  Size operator*(const Size &other) const;
  /// The quotient, if it is exact.
  std::optional<Size> divideBy(const Size &divisor) const;

  /// Computes it as an `index`.
  Value build(OpBuilder &builder, Location location) const;
  /// The same, but a constant stays an attribute.
  OpFoldResult buildOrFold(OpBuilder &builder, Location location) const;

private:
  class Reader;
  /// A tensor's dimension, or an integer with `kNoDimension`.
  using Unknown = std::pair<Value, int64_t>;
  static constexpr int64_t kNoDimension = -1;

  explicit Size(Unknown unknown) : unknowns{unknown} {}

  int64_t factor = 1;
  SmallVector<Unknown, 2> unknowns;
};

/// What an `scf.for` starts with, given its result or its body's argument, and
/// else null. A tensor keeps its sizes from turn to turn, as import requires.
Value getInitialValue(Value carried);

} // namespace mlir::softmax

#endif // SOFTMAX_TRANSFORMS_SIZE_H
