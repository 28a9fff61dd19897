#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWEMITTER_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWEMITTER_H

#include "KernelToLoops/Exponentials.h"
#include "KernelToLoops/MatrixProduct.h"
#include "KernelToLoops/Plan.h"
#include "KernelToLoops/Reduction.h"

namespace mlir::softmax {

/// Emits one unit of a launch: one worker's part in one row.
class RowEmitter {
public:
  RowEmitter(Emission &emission, const Plan &plan, LaunchOp launch, Value unit,
             int64_t slices);

  /// Runs the sweeps from `first` to `last`, where the one past those that
  /// reduce is the one that writes.
  void emit(size_t first, size_t last);
  /// The same from the first sweep on, for the rows of a bundle.
  static void emitBundle(std::deque<RowEmitter> &rows, size_t last);

  bool hasOneBlock() const { return walk->hasOneBlock(); }
  /// For a plainly blocked plan and a row of one block.
  Value findMax();
  /// For a plainly blocked plan: runs its sweep, and meanwhile writes
  /// `previous`, if that exists, from the scratch that this row takes over.
  /// `max` is null, or what `findMax` gave. Gives the sweep's results.
  Values reduceWhileWriting(RowEmitter &previous, Value exists, Value max);
  /// Makes this the row whose sweep gave `results` and filled the scratch.
  void resume(const Values &results);
  /// `isWanted`, if given, picks the blocks.
  void writeRow(function_ref<Value(RowBlock &)> isWanted = nullptr);

private:
  Slice makeSlice();
  Reductions createReductions(const Sweep &sweep);
  /// Combines the workers' partial results, for a later launch or else for the
  /// rest of this one.
  void conclude(Operation *collective, Reduction &reduction,
                const Values &partial, bool isForLater);
  void write();
  void storePartial(Operation *collective, const Values &partial);
  Values loadPartials(Operation *collective, const Reduction &reduction);
  PackedMatrix getPartials(Value buffer, int64_t lanes);
  Values evaluateOutputs(Tile &tile);
  void storeOutputs(Tile &tile, const Values &values);
  void writeOtherOutputs();
  void writeOther(Scope &scope, unsigned output, ArrayRef<unsigned> axes);

  Emission &emission;
  CodeBuilder &b;
  const Schedule &schedule;
  const Plan &plan;
  int64_t slices;
  Scope row;
  Value rowNumber, sliceNumber, worker, thread;
  /// Workers past the last row still meet the others, with an empty row.
  Value rowExists;
  std::optional<RowWalk> walk;
  std::optional<Exponentials> exponentials;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWEMITTER_H
