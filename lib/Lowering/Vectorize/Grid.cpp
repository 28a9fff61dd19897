#include "Vectorize/Grid.h"

#include "Support/Fragments.h"

using namespace mlir;
using namespace mlir::softmax;

unsigned Grid::getNumber(Value axis, const Point &point) {
  for (auto [own, tile] : point)
    if (own == axis)
      return tile;
  return 0;
}

Point Grid::moveTo(Point point, Value axis, unsigned tile) {
  point.insert(point.begin(), {axis, tile});
  return point;
}

SmallVector<Point> Grid::listPoints(ValueRange values) const {
  SmallVector<Point> points{pinned};
  // Tensor cores give all rows of some columns at once, which are best used up
  // before the next.
  Values axes = variance.axesOf(values);
  if (axes.size() == 2 && isRows(axes.front()) && isColumns(axes.back()))
    std::swap(axes.front(), axes.back());
  for (Value axis : axes) {
    if (llvm::is_contained(llvm::make_first_range(pinned), axis))
      continue;
    for (const Point &outer : std::exchange(points, {}))
      for (unsigned tile = 0; tile < getWindow(axis).tiles.size(); ++tile)
        points.push_back(moveTo(outer, axis, tile));
  }
  return points;
}

size_t Grid::locate(Value value, const Point &point) const {
  size_t place = 0;
  for (Value axis : variance.axesOf(value))
    place = place * getWindow(axis).tiles.size() + getNumber(axis, point);
  return place;
}

Value Grid::findWideAxis(ArrayRef<Value> axes, const Point &point) const {
  for (Value axis : axes)
    if (getTile(axis, point).width > 1)
      return axis;
  return nullptr;
}

int64_t Grid::countLanes(Value value, const Point &point) const {
  Value axis = findWideAxis(variance.axesOf(value), point);
  return axis ? getTile(axis, point).width : 1;
}

Tile Grid::intersect(CodeBuilder &b, ArrayRef<Value> axes,
                     const Point &point) const {
  Value wide = findWideAxis(axes, point);
  Tile all = wide ? getTile(wide, point) : Tile();
  all.active = nullptr;
  for (Value axis : axes) {
    const Tile &tile = getTile(axis, point);
    all.active = b.both(all.active, tile.active);
    all.sharesSlot |= tile.sharesSlot;
    if (tile.partsAcross && wide) {
      all.lanes = b.mul(tile.partsAcross, all.width / getTiling(axis).fold);
      all.usuallyFull = false;
    }
  }
  return all;
}
