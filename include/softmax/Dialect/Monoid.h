// How partial results of a reduction combine, apart from any loop.

#ifndef SOFTMAX_DIALECT_MONOID_H
#define SOFTMAX_DIALECT_MONOID_H

#include "softmax/Dialect/Schedule.h"
#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// A commutative, associative operation on tuples, lane by lane.
struct Monoid {
  using Combine =
      std::function<Values(CodeBuilder &, const Values &, const Values &)>;

  SmallVector<TypedAttr, 2> identity;
  Combine combine;
  /// Whether this is a sum of floats, whose error grows with its length.
  bool rounds = false;
  /// Whether its error grows too, but cannot be compensated. The members are
  /// then floats, and `combine` takes wider ones as well.
  bool drifts = false;

  /// A pair of value and index for `argmax`, and one value for the rest.
  static Monoid of(ReduceKind kind, Type type);

  Values getIdentity(CodeBuilder &b) const;
  /// The identity wherever `condition`, which may be null, is false.
  Values mask(CodeBuilder &b, Value condition, Values tuple) const;
  /// Combines pairwise, which keeps a sum's error to its depth.
  Values foldAll(CodeBuilder &b, ArrayRef<Values> tuples) const;
};

/// Whether (value, index) comes before another in descending order, where NaN
/// is the largest and the lower index wins a tie.
Value ranksBefore(CodeBuilder &b, const Values &lhs, const Values &rhs);

/// `exponential`, but +inf where the score is. Its weight then gives the sum a
/// sign, as it does in the safe form.
Value keepInfinity(CodeBuilder &b, Value score, Value exponential);

Value zeroUnlessFinite(CodeBuilder &b, Value value);

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_MONOID_H
