// Finds the sums of exponentials that nothing keeps in range.

#ifndef SOFTMAX_LIB_TRANSFORMS_OVERFLOW_H
#define SOFTMAX_LIB_TRANSFORMS_OVERFLOW_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Warns at each sum, in any kernel, that an exponential of `kernel` may
/// overflow.
void warnOfOverflow(KernelOp kernel, DenseSet<Operation *> &warned);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_OVERFLOW_H
