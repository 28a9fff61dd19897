// Gives the scalar program's values on tiles.

#ifndef SOFTMAX_LOWERING_VECTORIZE_EVALUATOR_H
#define SOFTMAX_LOWERING_VECTORIZE_EVALUATOR_H

#include "Vectorize/Grid.h"
#include "Vectorize/Memory.h"

namespace mlir::softmax {

/// Arithmetic and loads are built where they are first needed, one tile after
/// another, which keeps few registers alive. Whoever builds a region or a write
/// must first ask for what has to come before it.
class Evaluator {
public:
  Evaluator(CodeBuilder &b, Grid &grid, LaunchOp launch)
      : b(b), grid(grid), launch(launch) {}

  /// Whether `get` can build the results of `op`.
  static bool canDefer(Operation *op);
  /// Notes that the program has come to such an op.
  void defer(Operation *op);
  /// Builds the deferred loads that a write to `buffer` may change, or all.
  void finishLoads(Value buffer = nullptr);
  /// At the end of a block, nothing can need its loads any more.
  void dropLoads() { loads.clear(); }

  Value get(Value value, const Point &point = {});
  Values get(ValueRange values, const Point &point = {});
  void define(Value value, const Point &point, Value built);
  void forget(ValueRange values);

  /// Each of `values` at each point of its twin in `shapes`, with the lanes
  /// that the twin has there.
  Values flatten(ValueRange values, ValueRange shapes);
  /// Defines `values` from a list in that order.
  void unflatten(ValueRange values, ValueRange flat);

  void store(StoreOp op);
  void prefetch(PrefetchOp op);

  const Memory &getMemory(Value buffer);

private:
  void build(OpResult result, const Point &point);
  void buildElementwise(Operation *op, const Point &point);
  void buildMerge(MergeOp op, const Point &point);
  void add(StoreOp op);
  /// With `quadAxis`, `op` transposes four of its tiles from `column` on.
  void prefetchAhead(LoadOp op, Place place, Value quadAxis = nullptr,
                     Value column = nullptr);
  void buildLoad(LoadOp op, const Point &point);
  /// Whether the thread is the first of those that share an element of `op`.
  Value isFirstHolder(StoreOp op);
  Value spellOut(const Tile &tile, Value first);

  /// One lane of an index, without the vector if that can be avoided.
  Value getLane(Value index, const Point &point, int64_t lane, bool isPadded);
  Place getPlace(AccessOpInterface access, const Point &point);
  /// An axis whose tiles `access` can move four at a time, or null.
  Value findQuadAxis(AccessOpInterface access, const Point &point);

  CodeBuilder &b;
  Grid &grid;
  LaunchOp launch;
  DenseMap<Value, Values> known;
  /// Those that are deferred, and the products that read a staged one.
  SmallVector<std::pair<LoadOp, Value>> loads;
  DenseMap<Value, std::unique_ptr<Memory>> memories;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_EVALUATOR_H
