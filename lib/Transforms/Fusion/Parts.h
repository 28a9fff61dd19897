// Has kernels read the parts of a concatenation, so that it is never made.

#ifndef SOFTMAX_LIB_TRANSFORMS_FUSION_PARTS_H
#define SOFTMAX_LIB_TRANSFORMS_FUSION_PARTS_H

#include "mlir/IR/Operation.h"

namespace mlir::softmax {

/// Returns whether it changed anything. What it replaces stays, with no uses.
bool readPartsOfConcatenations(Operation *root);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_FUSION_PARTS_H
