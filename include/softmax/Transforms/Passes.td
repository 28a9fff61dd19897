// Passes from kernels on tensors to kernels on tensors. None knows the target.

#ifndef SOFTMAX_TRANSFORMS_PASSES_TD
#define SOFTMAX_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // SOFTMAX_TRANSFORMS_PASSES_TD
