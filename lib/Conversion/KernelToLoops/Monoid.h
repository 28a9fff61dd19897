// How partial results of a collective combine, apart from any loop.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_MONOID_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_MONOID_H

#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// A commutative, associative operation on tuples, lane by lane.
struct Monoid {
  using Combine = Values (*)(CodeBuilder &, const Values &, const Values &);

  SmallVector<TypedAttr, 2> identity;
  Combine combine = nullptr;
  /// Whether this is a sum of floats, whose error grows with its length.
  bool rounds = false;

  /// `count` independent sums.
  static Monoid sums(Type type, size_t count);
  /// A pair of value and index for `argmax`, and one value for the rest.
  static Monoid of(ReduceKind kind, Type type);
  /// A max whose result is left open if there is a NaN.
  static Monoid hastyMax(Type type);
  /// A base and `count` sums, under `softmax.merge`.
  static Monoid online(Type type, size_t count);
  /// What is exchanged between the workers of `collective`.
  static Monoid of(Operation *collective);

  /// `lanes` gives each member's, and its last entry those of any further one.
  Values getIdentity(CodeBuilder &b, ArrayRef<int64_t> lanes) const;
  /// The identity wherever `condition`, which may be null, is false.
  Values mask(CodeBuilder &b, Value condition, Values tuple) const;
  /// Both combine pairwise, which keeps a sum's error to its depth.
  Values foldLanes(CodeBuilder &b, Values tuple, int64_t lanes) const;
  Values foldAll(CodeBuilder &b, ArrayRef<Values> tuples) const;
  /// Gives each of `parts` equal parts of the lanes the combination of all.
  Values foldParts(CodeBuilder &b, Values tuple, int64_t parts) const;
  /// Gives each of `workers` workers, `stride` apart, the combination of all.
  Values foldWorkers(CodeBuilder &b, const Values &tuple, int64_t workers,
                     int64_t stride) const;
};

/// Whether (value, index) comes before another in descending order, where NaN
/// is the largest and the lower index wins a tie.
Value ranksBefore(CodeBuilder &b, const Values &lhs, const Values &rhs);

/// Adds `pending` to `total`, and leaves in `pending` what rounding dropped. A
/// sum that adds each term to `pending` first is Kahan's.
void carryInto(CodeBuilder &b, Value &total, Value &pending);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_MONOID_H
