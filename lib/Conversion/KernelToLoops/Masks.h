// Decides what a mask hides: a whole tile, from indices alone, or single lanes.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_MASKS_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_MASKS_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// The indices of an axis from `first` to `last`, both included.
struct AxisRange {
  unsigned axis;
  Value first, last;
};

/// Emits a test that holds only if `score` is -inf throughout `ranges`, because
/// comparisons of indices select that or, between products, add it. Every other
/// axis is where `scope` has it. Null if the score has no such mask.
Value testHidden(Scope &scope, Value score, ArrayRef<AxisRange> ranges);

/// Emits, for each lane of `scope`, whether a mask of any kind makes `score`
/// -inf there. Null if it has no mask. One that waits for a sweep is none.
Value testMasked(Scope &scope, Value score);
/// False only if `testMasked` gives null.
bool mayBeMasked(Value score);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_MASKS_H
