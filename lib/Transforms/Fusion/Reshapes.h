// Moves reshapes out from between kernels.

#ifndef SOFTMAX_LIB_TRANSFORMS_FUSION_RESHAPES_H
#define SOFTMAX_LIB_TRANSFORMS_FUSION_RESHAPES_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::softmax {

/// A kernel that reads a collapsed result, or whose result is expanded, gets an
/// axis for each of the finer dimensions. Reshapes that then meet cancel.
void populateReshapePatterns(RewritePatternSet &patterns);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_FUSION_RESHAPES_H
