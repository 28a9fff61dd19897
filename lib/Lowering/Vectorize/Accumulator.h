// Combines the terms of a reduction over tiles, and over the loops of a strip.

#ifndef SOFTMAX_LOWERING_VECTORIZE_ACCUMULATOR_H
#define SOFTMAX_LOWERING_VECTORIZE_ACCUMULATOR_H

#include "Vectorize/Evaluator.h"

namespace mlir::softmax {

/// Partial results keep the lanes of one vector until the end. Each loop has
/// its own if sharing one would add much rounding.
class Accumulator {
public:
  /// `keptLanes` are those along the reduced axis.
  Accumulator(CodeBuilder &b, Grid &grid, Evaluator &evaluator,
              ReductionOpInterface op, int64_t keptLanes);

  /// Takes in the tiles that the axis has now.
  void addTiles();

  /// The state that a loop carries: what it starts from, what a step starts and
  /// ends with, and what the loop ends with. Each takes its own from the front.
  Values startRun(const TileRun &run);
  void startStep(ArrayRef<Value> &state);
  Values endStep();
  void endRun(ArrayRef<Value> &state);

  /// Defines `results`, which stand for those of the op.
  void finish(ValueRange results);

  Operation *getOp() const { return op; }

private:
  /// The state for one point of the results.
  struct Share {
    Point point;
    SmallVector<int64_t> lanes;
    SmallVector<Values> partials, terms;
    Values running;
  };

  Values getIdentity(const Share &share);
  Values buildTerms(const Share &share, unsigned tile);
  void addProducts(ContractOp contract, bool isTiled);

  CodeBuilder &b;
  Grid &grid;
  Evaluator &evaluator;
  ReductionOpInterface op;
  Monoid monoid;
  int64_t keptLanes;
  SmallVector<Share, 1> shares;
  bool isInLoop = false, compensates = false;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_ACCUMULATOR_H
