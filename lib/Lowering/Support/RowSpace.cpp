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
}

SmallVector<unsigned> RowSpace::listUnitAxes() const {
  SetVector<unsigned> order;
  if (schedule.isAcross())
    order.insert(schedule.across);
  if (roles.product)
    order.insert(roles.product->value);
  for (AffineExpr index : llvm::reverse(kernel.getOutputMap(0).getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index);
        axis && roles.batchAxes.contains(axis.getPosition()) &&
        !schedule.isMerged(axis.getPosition()))
      order.insert(axis.getPosition());
  return llvm::to_vector(order);
}

int64_t RowSpace::getTileSize(unsigned axis) const {
  if (axis == schedule.across)
    return schedule.width * (schedule.sharesDepth() ? schedule.rows : 1);
  return roles.tilesProducts && axis == roles.product->value ? schedule.depth
                                                             : 1;
}

Value RowSpace::countTiles(CodeBuilder &b, unsigned axis) const {
  // The conditions of these schedules leave one tile.
  if (axis == schedule.across &&
      (schedule.sharesDepth() || schedule.bundle > 1 || schedule.fold > 1))
    return b.index(1);
  return b.ceilDiv(extents[axis], getTileSize(axis));
}

Value RowSpace::countUnits(CodeBuilder &b) const {
  Value count = b.index(1);
  for (unsigned axis : listUnitAxes())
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
  return schedule.isAligned(buffer) &&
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
