// Splits a kernel whose outputs sum the same scores along different axes:
//
//   s = q . k                       dq = sum (q . k) * k over j
//   dq = sum s * k over j     =>
//   dk = sum s * q over i           dk = sum (q . k) * q over i

#ifndef SOFTMAX_LIB_TRANSFORMS_SEPARATE_H
#define SOFTMAX_LIB_TRANSFORMS_SEPARATE_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// With `additions`, outputs stay together as far as a CPU's tiles can serve
/// them all, with no loss of parallel work beyond the queries'.
void separateOutputs(KernelOp kernel, bool additions);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_SEPARATE_H
