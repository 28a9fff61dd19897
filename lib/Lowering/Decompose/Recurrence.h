// How a sweep takes one reduction from block to block.

#ifndef SOFTMAX_LOWERING_DECOMPOSE_RECURRENCE_H
#define SOFTMAX_LOWERING_DECOMPOSE_RECURRENCE_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// A worker carries a state from block to block, and settles it into the
/// reduction's results at the end.
class Recurrence {
public:
  Recurrence(ReductionOpInterface reduction, const Variance &variance);

  Values start(CodeBuilder &b) const;
  /// `partial` has the reduction's results for one block alone.
  Values extend(CodeBuilder &b, Values state, Values partial) const;
  Values settle(CodeBuilder &b, const Values &state) const;

private:
  enum class Kind : uint8_t {
    /// The state is the results.
    Plain,
    /// (totals..., pending...), so that the error does not grow with the row.
    Compensated,
    /// The results in f64, to the same end. Only a lone worker has enough
    /// blocks for that, and f64 is slow on most GPUs.
    Widened,
    /// (max, base, totals..., pending...). The base trails the max, so that a
    /// slowly rising row adds no error either.
    LazyOnline,
    /// As `Plain`, but sums with more axes than the max are rescaled apart from
    /// it, so that their loops need no exponential.
    FactoredOnline,
    /// On tensor cores, where `expandUnderRunningMax` extends the state.
    RunningOnline
  };

  Values extendLazily(CodeBuilder &b, const Values &state,
                      Values partial) const;
  Values extendByFactors(CodeBuilder &b, Values state,
                         const Values &partial) const;

  Values settleRunning(CodeBuilder &b, Values state) const;

  Kind kind = Kind::Plain;
  Monoid monoid;
  SmallVector<bool> hasMoreAxes, hasUnitWeight;
  double boost = 1;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DECOMPOSE_RECURRENCE_H
