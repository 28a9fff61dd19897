#ifndef SOFTMAX_DIALECT_MOMENT_H
#define SOFTMAX_DIALECT_MOMENT_H

#include "mlir/IR/Value.h"

namespace mlir::softmax {

/// One value of a `softmax.moments`, and the group that it stands in.
struct Moment {
  enum class Kind : uint8_t { Weight, Below, Around };

  Value value;
  Kind kind = Kind::Weight;

  bool hasCentre() const { return kind != Kind::Weight; }
  bool hasSquare() const { return kind == Kind::Around; }
  unsigned countResults() const { return 1 + hasCentre() + hasSquare(); }
  bool operator==(const Moment &other) const {
    return value == other.value && kind == other.kind;
  }
};

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_MOMENT_H
