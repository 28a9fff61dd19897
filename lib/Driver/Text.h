// Refuses the text that MLIR's parser would crash on, or fail to explain.

#ifndef SOFTMAX_DRIVER_TEXT_H
#define SOFTMAX_DRIVER_TEXT_H

#include "mlir/IR/MLIRContext.h"

namespace mlir::softmax {

constexpr size_t kMaxNesting = 64;

/// Failures are reported to the context, in the file `name`.
LogicalResult verifyText(StringRef text, StringRef name, MLIRContext *context);

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_TEXT_H
