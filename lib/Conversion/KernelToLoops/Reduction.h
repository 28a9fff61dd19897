// What each kind of collective does with the blocks of a row.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_REDUCTION_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_REDUCTION_H

#include "KernelToLoops/RowWalk.h"

namespace mlir::softmax {

class BlockScores;
class Exponentials;

/// One collective while a sweep computes it. A worker carries a running state
/// from block to block, and settles it into a partial result. Partial results
/// combine by the collective's monoid.
class Reduction {
public:
  virtual ~Reduction() = default;

  /// By default the running state is the partial result itself.
  virtual Values start();
  virtual Values extend(Values running, RowBlock &block);
  virtual Values settle(Values running) { return running; }
  /// The partial result of one block alone.
  virtual Values reduce(RowBlock &block) = 0;

  /// Whether a mask on the indices hides a block, so that it need be neither
  /// read nor computed. Null if none can.
  virtual Value testHidden(const RowBlock &) { return nullptr; }
  /// Takes the place of `extend` for such a block.
  virtual void skip(RowBlock &) {}

  /// Gives all workers of the row the combination of their partial results.
  virtual Values exchange(const Values &partial, const Schedule &schedule);
  /// Defines the collective's results in the row's scope.
  virtual void publish(const Values &total) = 0;

  Scope &getRow() const { return row; }
  const Monoid &getMonoid() const { return monoid; }
  ArrayRef<int64_t> getLanes() const { return lanes; }

protected:
  /// Each member of a partial result varies as one of `results` does.
  Reduction(Scope &row, Monoid monoid, ValueRange results);

  Scope &row;
  CodeBuilder &b;
  Monoid monoid;
  SmallVector<int64_t> lanes;
};

using Reductions = SmallVector<std::unique_ptr<Reduction>, 2>;

/// `exponentials`, if any, is offered those that an `online` op computes. With
/// `only`, that result is the one that has to be defined.
std::unique_ptr<Reduction> createReduction(Scope &row, Operation *collective,
                                           Exponentials *exponentials,
                                           Value only = nullptr);
std::unique_ptr<Reduction> createOnlineReduction(Scope &row, OnlineOp op,
                                                 Exponentials *exponentials,
                                                 Value only);
/// `schedule` is that of the walk, which a serial one does not share with the
/// kernel.
std::unique_ptr<Reduction> createTopKReduction(Scope &row, TopKOp op,
                                               const Schedule &schedule);

/// The blocked form's first step, whose result is left open if there is a NaN.
Value findBlockMax(Scope &row, Value score, RowBlock &block,
                   BlockScores *scores = nullptr);

/// Walks the row once and gives each reduction's partial result.
SmallVector<Values> sweep(RowWalk &walk, const Reductions &reductions,
                          function_ref<void(RowBlock &)> enterBlock);

/// Defines a collective's result in `scope` by a loop of this worker's own.
void reduceSerially(Scope &scope, OpResult result);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_REDUCTION_H
