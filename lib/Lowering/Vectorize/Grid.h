// Which tiles each axis has at the place where code is being built.

#ifndef SOFTMAX_LOWERING_VECTORIZE_GRID_H
#define SOFTMAX_LOWERING_VECTORIZE_GRID_H

#include "Vectorize/Tiles.h"
#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// One tile of each of some axes, by number. Any other axis is at its first.
using Point = SmallVector<std::pair<Value, unsigned>, 4>;

/// A value has one vector or scalar for each point of the axes that it varies
/// along. It is a vector where one of those tiles has lanes.
class Grid {
public:
  explicit Grid(LaunchOp launch) : variance(launch) {}

  void enter(Value axis, Window window) { windows[axis] = std::move(window); }
  const Window &getWindow(Value axis) const { return windows.at(axis); }
  const Tile &getTile(Value axis, const Point &point) const {
    return getWindow(axis).tiles[getNumber(axis, point)];
  }
  static unsigned getNumber(Value axis, const Point &point);
  static Point moveTo(Point point, Value axis, unsigned tile);

  /// The points of the axes of `values`, that agree with `pinned`.
  SmallVector<Point> listPoints(ValueRange values) const;
  /// Numbers the points of one value.
  size_t locate(Value value, const Point &point) const;

  /// The one of `axes` that has lanes at `point`, or null.
  Value findWideAxis(ArrayRef<Value> axes, const Point &point) const;
  int64_t countLanes(Value value, const Point &point) const;
  /// The lanes of the tiles of `axes` taken together, and which of them exist.
  Tile intersect(CodeBuilder &b, ArrayRef<Value> axes,
                 const Point &point) const;

  const Variance variance;
  /// Holds some axes at one tile, while a region is built for each in turn.
  Point pinned;

private:
  DenseMap<Value, Window> windows;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_GRID_H
