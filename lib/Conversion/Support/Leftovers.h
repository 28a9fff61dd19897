// Tells a user which pass an op has missed on its way to the LLVM dialect.

#ifndef SOFTMAX_CONVERSION_SUPPORT_LEFTOVERS_H
#define SOFTMAX_CONVERSION_SUPPORT_LEFTOVERS_H

#include "mlir/IR/Operation.h"

namespace mlir::softmax {

/// Fails at the op under `root` that has missed the earliest pass.
LogicalResult verifyReadyForLLVM(Operation *root);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SUPPORT_LEFTOVERS_H
