// Decides from indices alone whether a mask hides a whole tile.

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

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_MASKS_H
