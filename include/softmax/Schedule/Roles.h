// What each axis of a kernel does under a schedule.

#ifndef SOFTMAX_SCHEDULE_ROLES_H
#define SOFTMAX_SCHEDULE_ROLES_H

#include "softmax/Dialect/AxisAnalysis.h"

namespace mlir::softmax {

/// The two factors of a `softmax.contract`, or of a sum of products.
std::optional<std::pair<Value, Value>> getFactors(Operation *op);

/// The axes of a kernel whose one sweep sums products, in which one factor is a
/// vector along an axis of the output that the other factor lacks. Each value
/// of that other factor then serves a whole vector of results.
struct ProductAxes {
  static std::optional<ProductAxes> find(KernelOp kernel,
                                         const AxisAnalysis &analysis);

  /// The axis of the sweep, and that of the vector.
  unsigned swept = 0, value = 0;
  /// The axes of the outputs. An output may lack `value`.
  AxisSet batch;
  /// The axis of any inner sums, which a worker or a tile holds whole.
  std::optional<unsigned> depth;
  /// An axis that exactly one factor of each sum has, so that all of them are
  /// matrix products.
  std::optional<unsigned> query;
  /// The inputs that lie along the sweep, and along `depth` or `value`.
  SmallVector<unsigned, 2> sharedInputs;
  /// Neighbouring rows have the same `sharedInputs` along these axes, and then
  /// for as many indices of the next as this divisor of the kernel says.
  AxisSet sharing;
  std::optional<unsigned> groupDivisor;
};

/// A *row* is the instances that agree on the batch axes, and it runs along the
/// row axis. Any other axis is a loop, unless a product holds it whole.
struct Roles {
  Roles(KernelOp kernel, const AxisAnalysis &analysis,
        const Schedule &schedule);

  std::optional<unsigned> rowAxis;
  AxisSet batchAxes;
  /// The collectives that sweep the row axis and have one answer for each row.
  SmallVector<CollectiveOpInterface> rowCollectives;
  /// Set if the schedule has a `depth`, and the kernel allows that.
  std::optional<ProductAxes> product;
  /// Whether lanes lie along the product's `query`, and not its `value`.
  bool tilesProducts = false;
};

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_ROLES_H
