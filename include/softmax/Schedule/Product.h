// Finds a row sweep that stands between two sums of products.

#ifndef SOFTMAX_SCHEDULE_PRODUCT_H
#define SOFTMAX_SCHEDULE_PRODUCT_H

#include "softmax/Dialect/AxisAnalysis.h"

namespace mlir::softmax {

/// A kernel whose one sweep is an `online` op, whose score needs a sum over an
/// inner axis, and one of whose weights is a vector along a batch axis that the
/// score lacks. Each score then serves a whole vector of results.
struct Product {
  struct Axes {
    /// The inner sum's axis, and the one that the vector weight lies along.
    unsigned depth = 0, value = 0;
    /// An axis of one factor of the inner sum that neither the other factor nor
    /// the vector weight has. Along it, both sums are matrix products.
    std::optional<unsigned> query;
    /// Neighbouring rows have the same `sharedInputs` along these axes, and
    /// then for as many indices of the next as this divisor of the kernel says.
    AxisSet sharing;
    std::optional<unsigned> groupDivisor;
  };

  static std::optional<Product> find(KernelOp kernel,
                                     const AxisAnalysis &analysis);

  Axes axes;
  OnlineOp online;
  ReduceOp dot;
  unsigned vectorWeight = 0;
  /// The inputs that lie along the row, and the depth or the vector weight.
  SmallVector<unsigned, 2> sharedInputs;
  /// With a query axis: the factor that has it, and the one along the row.
  Value queryFactor, rowFactor;
};

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_PRODUCT_H
