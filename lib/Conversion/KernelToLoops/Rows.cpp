#include "KernelToLoops/Rows.h"

using namespace mlir;
using namespace mlir::softmax;

/// The batch axes from the fastest to the slowest, as the first output has
/// them.
static SmallVector<unsigned> orderBatchAxes(Emission &emission) {
  SmallVector<unsigned> order;
  AxisSet left = emission.batchAxes;
  // A tiled product walks this axis itself.
  if (emission.isTiledProduct())
    left = left - AxisSet::of(emission.product->axes.value);
  if (emission.schedule.isAcross()) {
    order.push_back(emission.schedule.across);
    left = left - AxisSet::of(order.back());
  }
  for (AffineExpr index :
       llvm::reverse(emission.kernel.getOutputMap(0).getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index);
        axis && left.contains(axis.getPosition()) &&
        !emission.schedule.isMerged(axis.getPosition()))
      order.push_back(axis.getPosition());
  return order;
}

static Value countTilesAlong(Emission &emission, unsigned axis) {
  const Schedule &schedule = emission.schedule;
  if (axis != schedule.across)
    return emission.extents[axis];
  // Workers that share an inner sum must agree on every other index.
  if (schedule.sharesDepth())
    return emission.b.index(schedule.rows);
  return emission.b.ceilDiv(emission.extents[axis], schedule.width);
}

Value softmax::countRowTiles(Emission &emission) {
  Value count = emission.b.index(1);
  for (unsigned axis : orderBatchAxes(emission))
    count = emission.b.mul(count, countTilesAlong(emission, axis));
  return count;
}

Position softmax::placeTile(Emission &emission, unsigned axis, Value index,
                            int64_t width) {
  CodeBuilder &b = emission.b;
  Value extent = emission.extents[axis];
  Position position(index, width);
  position.aligned = true;
  if (emission.schedule.sharesDepth())
    position.active = b.less(index, extent);
  if (width > 1 && emission.schedule.alignment != Alignment::Whole) {
    position.lanes = b.min(b.sub(extent, index), b.index(width));
    position.usuallyFull = emission.schedule.simd > 1;
  }
  return position;
}

void softmax::bindBatchAxes(Scope &row, Value rowTile) {
  Emission &emission = row.getEmission();
  CodeBuilder &b = emission.b;
  int64_t width = emission.schedule.width;
  SmallVector<unsigned> order = orderBatchAxes(emission);
  for (unsigned axis : emission.batchAxes.list())
    if (!llvm::is_contained(order, axis))
      row.bind(axis, Position(b.index(0)));

  for (unsigned axis : order) {
    Value index = rowTile;
    if (axis != order.back()) {
      Value tiles = countTilesAlong(emission, axis);
      Value outer = b.div(rowTile, tiles);
      index = b.sub(rowTile, b.mul(outer, tiles));
      rowTile = outer;
    }
    row.bind(axis, axis == emission.schedule.across
                       ? placeTile(emission, axis, b.mul(index, width), width)
                       : Position(index));
  }
}

std::optional<unsigned> softmax::findLeadBuffer(const Emission &emission) {
  for (unsigned buffer = emission.buffers.size(); buffer-- > 0;)
    if (emission.rowAxis && emission.buffers[buffer].isAligned() &&
        emission.buffers[buffer].isContiguousAlong(*emission.rowAxis) &&
        (emission.batchAxes | AxisSet::of(*emission.rowAxis))
            .contains(AxisSet::of(emission.buffers[buffer].getMap())))
      return buffer;
  return std::nullopt;
}
