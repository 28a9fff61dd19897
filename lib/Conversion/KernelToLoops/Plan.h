// Sorts a kernel's collectives into sweeps, and its outputs by when they are
// written.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_PLAN_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_PLAN_H

#include "KernelToLoops/Scope.h"
#include "softmax/Schedule/Peaks.h"

namespace mlir::softmax {

/// The collectives that one pass over a row computes.
struct Sweep {
  /// The sweeps that it waits for.
  unsigned after = 0;
  SmallVector<Operation *> collectives;
};

/// What every launch of a kernel shares.
struct Plan {
  explicit Plan(Emission &emission);

  /// Whether the kernel is one blocked `online` op, over SIMD tiles along the
  /// row, and a sweep that writes from the kept exponentials.
  bool isPlainlyBlocked = false;
  SmallVector<Sweep> sweeps;
  SmallVector<Peak> peaks;
  /// The outputs with an element for each of a row's, and all others.
  SmallVector<unsigned> rowOutputs, otherOutputs;
  /// Whether each row is written during the next one's sweep.
  bool trails = false;
  /// Whether the one output holds the exponentials between the two sweeps, in
  /// place of scratch. A long row then takes a third less of the cache.
  bool keepsInOutput = false;
  /// For a split row: a buffer for each member of each partial result.
  DenseMap<Operation *, Values> partials;
  /// For a split row, scratch that lasts from one launch to the next, and each
  /// unit's share of it in bytes.
  Value lastingScratch, lastingShare;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_PLAN_H
