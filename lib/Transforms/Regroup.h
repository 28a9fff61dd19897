// Frees the 16-bit factors of matrix products from what scales them.

#ifndef SOFTMAX_TRANSFORMS_REGROUP_H
#define SOFTMAX_TRANSFORMS_REGROUP_H

#include "KernelRewriter.h"

namespace mlir::softmax {

void regroupFactors(KernelOp kernel);

} // namespace mlir::softmax

#endif // SOFTMAX_TRANSFORMS_REGROUP_H
