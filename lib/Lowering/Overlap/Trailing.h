// Writes each row during the next one's sweep. Stores wait for memory and
// exponentials for arithmetic, so one hides the other:
//
//   for i:                          for i:
//     sweep { E[j] = exp }            sweep { Y[i - 1, j] = E[j] * f; E[j] =
//     exp } sweep { Y[i, j] = E[j] * f }  sweep { Y[last, j] = E[j] * f }

#ifndef SOFTMAX_LOWERING_OVERLAP_TRAILING_H
#define SOFTMAX_LOWERING_OVERLAP_TRAILING_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Does nothing unless `row` has two sweeps, and the second only writes from
/// what the first keeps.
void writeRowsLate(LaunchOp launch, RangeOp row);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_OVERLAP_TRAILING_H
