// Spends one exp on each element, however many sweeps need it.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_EXPONENTIALS_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_EXPONENTIALS_H

#include "KernelToLoops/Plan.h"
#include "KernelToLoops/RowWalk.h"

namespace mlir::softmax {

/// What to subtract from scores whose max is `max`: itself, unless it is -inf.
Value makeBase(CodeBuilder &b, Value max);

/// `exponential`, but +inf where the score is. Its weight then gives the sum a
/// sign, as it does in the safe form.
Value keepInfinity(CodeBuilder &b, Value score, Value exponential);

/// A whole row's `sum`, but 0 under a `max` of -inf, whatever the weights.
Value clearIfEmpty(CodeBuilder &b, Value max, Value sum);

/// exp(score - base) on a tile.
Value computeExponential(Value score, Tile &tile, Value base,
                         IntegerAttr bits = nullptr);

/// A value v that is proportional to exp(score) equals exp(score - base) times
/// what v would be if the score were `base`. The second factor is computed once
/// for a block. The first is what the sweep that summed has already computed,
/// so a resident row keeps it, and a streaming row computes it again.
class Exponentials {
public:
  Exponentials(Scope &row, RowWalk &walk, const Plan &plan, LaunchOp launch,
               Value unit);

  /// The blocked form offers each block's max, and then each of its tiles.
  void keepBase(Value score, RowBlock &block, Value max);
  Value computeAndKeep(Value score, Tile &tile, Value base);

  /// Keeps what those would, for a block whose scores are all -inf.
  void keepEmpty(Value score, RowBlock &block);

  /// Arranges that the tiles of `block` know the proportional values that the
  /// first `finished` sweeps determine.
  void enterBlock(RowBlock &block, unsigned finished);

  /// Takes the scratch to hold what the first sweep kept of this row, although
  /// that sweep was emitted elsewhere.
  void assumeKept();

  /// Called just before a tile's slot in scratch is overwritten.
  std::function<void(Tile &)> beforeKeeping;

private:
  struct Factors;
  const Peak *find(Value score) const;
  bool keepsInScratch(const Peak &peak) const;
  Factors computeFactors(const Peak &peak, RowBlock &block, unsigned finished);
  void defineOn(Tile &tile, const Factors &factors);
  void keep(Tile &tile, Value value);
  Value load(Value slot, int64_t lanes);
  void store(Value slot, Value value, Value condition = nullptr);

  Scope &row;
  Emission &emission;
  CodeBuilder &b;
  RowWalk &walk;
  ArrayRef<Peak> peaks;
  bool keepsInOutput;
  /// Holds values for the first peak. Null unless the schedule says so.
  Value scratch;
  /// The scores that a sweep has finished offering, with the blocks' own bases.
  DenseSet<Value> offered;
  /// The sweep that filled the scratch.
  std::optional<unsigned> filledIn;
  unsigned currentSweep = 0;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_EXPONENTIALS_H
