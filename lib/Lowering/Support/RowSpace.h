// A kernel's rows under one schedule.

#ifndef SOFTMAX_LOWERING_SUPPORT_ROWSPACE_H
#define SOFTMAX_LOWERING_SUPPORT_ROWSPACE_H

#include "softmax/Schedule/Roles.h"

namespace mlir::softmax {

struct RowSpace {
  /// Builds the extents, outside any launch.
  RowSpace(CodeBuilder &b, KernelOp kernel, const Schedule &schedule);

  /// The batch axes that were not merged, from the fastest to the slowest;
  /// those of them that number the units; and those that each unit walks.
  SmallVector<unsigned> listBatchAxes() const;
  SmallVector<unsigned> listUnitAxes() const;
  SmallVector<unsigned> listSerialAxes() const;
  bool isSerial(unsigned axis) const {
    return roles.product && roles.product->serial.contains(axis);
  }
  ArrayRef<Addition> getAdditions() const {
    return roles.product ? ArrayRef(roles.product->additions)
                         : ArrayRef<Addition>();
  }
  /// On tensor cores, the axis whose indices share a tile's right factors.
  std::optional<unsigned> getGroupAxis() const {
    return schedule.usesTensorCores() ? roles.product->matrices->group
                                      : std::nullopt;
  }
  /// The indices of `axis` that one unit takes.
  int64_t getTileSize(unsigned axis) const;
  /// Whether the schedule's conditions leave `axis` just one.
  bool hasOneTile(unsigned axis) const;
  Value countTiles(CodeBuilder &b, unsigned axis) const;
  Value countTiles(CodeBuilder &b, ArrayRef<unsigned> axes) const;
  /// The number of rows, or of tiles of rows where tiles lie across them.
  Value countUnits(CodeBuilder &b) const {
    return countTiles(b, listUnitAxes());
  }

  /// Whether neighbouring indices of `axis` are neighbours in a buffer.
  bool isContiguous(unsigned buffer, unsigned axis) const;
  /// Whether the schedule's alignment covers a buffer.
  bool isAligned(unsigned buffer) const;
  /// Whether a buffer has no axis but those of the batch and the row.
  bool liesInRows(unsigned buffer) const;
  /// The aligned buffer that peeling follows: an output if there is one.
  std::optional<unsigned> findLeadBuffer() const;

  mutable KernelOp kernel;
  Schedule schedule;
  AxisAnalysis analysis;
  Roles roles;
  /// A merged axis has extent 1, and the axis that took it the product.
  Values extents;
  /// The indices of the group's axis in one tile.
  Value group;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_ROWSPACE_H
