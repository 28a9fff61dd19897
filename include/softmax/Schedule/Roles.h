// What each axis of a kernel does under a schedule.

#ifndef SOFTMAX_SCHEDULE_ROLES_H
#define SOFTMAX_SCHEDULE_ROLES_H

#include "softmax/Schedule/Products.h"

namespace mlir::softmax {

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
  /// Whether products are tiled in registers, with lanes along their `query` or
  /// along the row. Otherwise lanes lie along `value` and the depths.
  bool tilesProducts = false;
};

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_ROLES_H
