// Finds the matrix products in a kernel, by the axes of their factors.

#ifndef SOFTMAX_SCHEDULE_PRODUCTS_H
#define SOFTMAX_SCHEDULE_PRODUCTS_H

#include "softmax/Dialect/AxisAnalysis.h"

namespace mlir::softmax {

/// What a sum of products adds up. `where` is null if all instances count.
struct ProductTerm {
  /// Of `lhs * rhs`, or of a select between that and 0.
  static std::optional<ProductTerm> match(Value term);
  /// Of a `softmax.contract`, or of a sum of floats with such terms.
  static std::optional<ProductTerm> match(Operation *sum);

  /// Whether each factor varies along an axis that the other lacks.
  bool isMatrixProduct(const AxisAnalysis &analysis) const {
    AxisSet left = analysis.axesOf(lhs), right = analysis.axesOf(rhs);
    return !left.contains(right) && !right.contains(left);
  }

  Value lhs, rhs, where;
};

/// The f16 or bf16 that `value` extends, or null.
Value getWidenedHalf(Value value);
/// The same, if it is a bf16.
Value getWidenedBF16(Value value);

/// How a kernel's products run on tensor cores. Each has a left factor with a
/// row for each query, and a right factor of 16 bits that all rows share.
struct MatrixAxes {
  /// Another axis whose indices have the same right factors: all of them, or as
  /// many neighbours as that divisor of the kernel says. A tile then has a row
  /// for each query of each of those.
  std::optional<unsigned> group, divisor;
  int64_t rightFactors = 0, innerSums = 0;
  /// The longest sweep whose sums can be chained, or 0 for none.
  int64_t mostChained = 0;
};

/// Tensor cores truncate. Each term that they add to a running sum loses up to
/// 5/8 of a unit in its last place, and this many stay under the rounding of a
/// factor to `half`. Other sums start from 0 in each block, and so take twice
/// the registers.
inline int64_t countChainedTerms(Type half) {
  return half.isF16() ? 4096 : 32768;
}

/// An output that sums what the sweep computes along other axes than the
/// sweep's own. It starts at 0, and each block adds to it in memory.
struct Addition {
  unsigned output = 0;
  Value term;
  AxisSet summed;
  /// Axes of the output, each with the only index at which `term` is not 0.
  SmallVector<std::pair<unsigned, Value>, 1> scattered;
};

/// The axes of a kernel with one sweep, in which products are summed: for each
/// index of the sweep, or along it, or both.
struct ProductAxes {
  static std::optional<ProductAxes> find(KernelOp kernel,
                                         const AxisAnalysis &analysis);

  /// Whether lanes can lie along `value` and `depths`, as few queries need.
  bool hasVectorRows() const {
    return value && !depths.empty() && writtenDepths.empty() &&
           additions.empty();
  }
  /// `depths` and `value`.
  AxisSet getVectorAxes() const {
    return value ? depths | AxisSet::of(*value) : depths;
  }

  unsigned swept = 0;
  /// An axis of the outputs that one factor of the sweep's sums has alone. Each
  /// value of the other factor then serves a whole vector of results.
  std::optional<unsigned> value;
  /// The axes that tell rows apart, and `value`, which an output may lack.
  AxisSet batch;
  /// Those of `batch` that an addition sums, so that one worker takes them all.
  AxisSet serial;
  /// The axes of the inner sums, which a worker or a tile holds whole, and
  /// those of them, but for `value`, that an output has.
  AxisSet depths, writtenDepths;
  /// The axes at which only picks and scattered additions look.
  AxisSet indexed;
  /// An axis that exactly one factor of each sum has, so that all of them are
  /// matrix products.
  std::optional<unsigned> query;
  SmallVector<Addition, 0> additions;
  /// The inputs that lie along the sweep, and along a depth or `value`.
  SmallVector<unsigned, 2> sharedInputs;
  /// Neighbouring rows have the same `sharedInputs` along these axes, and then
  /// for as many indices of the next as this divisor of the kernel says.
  AxisSet sharing;
  std::optional<unsigned> groupDivisor;
  /// Set if tensor cores can take all products.
  std::optional<MatrixAxes> matrices;
  /// Whether the sweep has a select or a sum with something that needs no
  /// score, as any mask is. It only guides the size of blocks.
  bool mayHaveMask = false;
  /// Whether an output is a max of the scores, as the backward pass reads one.
  bool savesMax = false;
  /// Whether a factor of an inner sum is f64, and whether both of one are bf16.
  bool multipliesDoubles = false, multipliesBF16 = false;
};

std::optional<MatrixAxes> findMatrixAxes(KernelOp kernel,
                                         const AxisAnalysis &analysis,
                                         const ProductAxes &axes);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_PRODUCTS_H
