#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_LANECOMPARISON_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_LANECOMPARISON_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// Evaluates a comparison of a scalar with an index that steps by one from lane
/// to lane, as masks have them. The lanes' own numbers are compared in 32 bits,
/// where indices would take twice the vectors and then need packing. Null for
/// any other comparison.
Value compareLaneNumbers(Scope &scope, arith::CmpIOp comparison);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_LANECOMPARISON_H
