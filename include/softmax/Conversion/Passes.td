// Passes that take kernels down to a target.

#ifndef SOFTMAX_CONVERSION_PASSES_TD
#define SOFTMAX_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // SOFTMAX_CONVERSION_PASSES_TD
