#include "Support/RowSpace.h"

#include "Support/StridedView.h"
#include "softmax/Schedule/Legality.h"

using namespace mlir;
using namespace mlir::softmax;

RowSpace::RowSpace(CodeBuilder &b, KernelOp kernel, const Schedule &schedule)
    : kernel(kernel), schedule(schedule), analysis(kernel),
      roles(kernel, analysis, schedule), extents(kernel.getExtents()) {
  for (auto [outer, inner] : getMergeableAxes(kernel)) {
    if (!schedule.isMerged(outer))
      continue;
    extents[inner] = b.mul(extents[outer], extents[inner]);
    extents[outer] = b.index(1);
  }
  if (!schedule.usesTensorCores())
    return;
  const MatrixAxes &matrices = *roles.product->matrices;
  group = matrices.divisor ? kernel.getDivisors()[*matrices.divisor]
          : matrices.group ? extents[*matrices.group]
                           : b.index(1);
}

SmallVector<unsigned> RowSpace::listBatchAxes() const {
  SetVector<unsigned> order;
  if (schedule.isAcross())
    order.insert(schedule.across);
  else if (roles.tilesProducts || schedule.usesTensorCores())
    order.insert(*roles.product->query);
  if (roles.product && roles.product->value)
    order.insert(*roles.product->value);
  for (AffineExpr index : llvm::reverse(kernel.getOutputMap(0).getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index);
        axis && roles.batchAxes.contains(axis.getPosition()))
      order.insert(axis.getPosition());
  order.insert_range(roles.batchAxes.list());
  order.remove_if([&](unsigned axis) { return schedule.isMerged(axis); });
  return llvm::to_vector(order);
}

SmallVector<unsigned> RowSpace::listUnitAxes() const {
  return llvm::filter_to_vector(listBatchAxes(),
                                [&](unsigned axis) { return !isSerial(axis); });
}

SmallVector<unsigned> RowSpace::listSerialAxes() const {
  return llvm::filter_to_vector(listBatchAxes(),
                                [&](unsigned axis) { return isSerial(axis); });
}

int64_t RowSpace::getTileSize(unsigned axis) const {
  if (axis == schedule.across)
    return schedule.width * (schedule.sharesDepth() ? schedule.rows : 1);
  if (!roles.tilesProducts && !schedule.usesTensorCores())
    return 1;
  if (axis == roles.product->query)
    return roles.tilesProducts ? schedule.bundle : schedule.getRowsOfTile();
  return axis == roles.product->value ? schedule.depth : 1;
}

bool RowSpace::hasOneTile(unsigned axis) const {
  if (roles.product && axis == roles.product->value &&
      (schedule.tilesAlong() || roles.product->depths.contains(axis) ||
       (schedule.usesTensorCores() && !roles.product->depths.empty())))
    return true;
  return axis == schedule.across &&
         (schedule.sharesDepth() || schedule.bundle > 1 || schedule.fold > 1);
}

Value RowSpace::countTiles(CodeBuilder &b, unsigned axis) const {
  if (axis == getGroupAxis())
    return b.div(extents[axis], group);
  Value extent = extents[axis];
  if (schedule.usesTensorCores() && axis == roles.product->query)
    extent = b.mul(extent, group);
  return hasOneTile(axis) ? b.index(1) : b.ceilDiv(extent, getTileSize(axis));
}

Value RowSpace::countTiles(CodeBuilder &b, ArrayRef<unsigned> axes) const {
  Value count = b.index(1);
  for (unsigned axis : axes)
    count = b.mul(count, countTiles(b, axis));
  return count;
}

bool RowSpace::isContiguous(unsigned buffer, unsigned axis) const {
  bool found = false;
  for (auto [dim, index] :
       llvm::enumerate(kernel.getMap(buffer).getResults())) {
    if (!index.isFunctionOfDim(axis))
      continue;
    if (found || !isa<AffineDimExpr>(index) ||
        !hasUnitStride(kernel.getBuffer(buffer), dim))
      return false;
    found = true;
  }
  return found;
}

bool RowSpace::isAligned(unsigned buffer) const {
  return schedule.isAligned(buffer) && !roles.tilesProducts &&
         (schedule.alignment == Alignment::Whole ||
          hasEvenSteps(kernel.getMap(buffer)));
}

bool RowSpace::liesInRows(unsigned buffer) const {
  return (roles.batchAxes | AxisSet::of(*roles.rowAxis))
      .contains(AxisSet::of(kernel.getMap(buffer)));
}

std::optional<unsigned> RowSpace::findLeadBuffer() const {
  if (schedule.alignment != Alignment::Peeled || !roles.rowAxis)
    return std::nullopt;
  for (unsigned buffer = kernel.getNumBuffers(); buffer-- > 0;)
    if (isAligned(buffer) && isContiguous(buffer, *roles.rowAxis) &&
        liesInRows(buffer))
      return buffer;
  return std::nullopt;
}
