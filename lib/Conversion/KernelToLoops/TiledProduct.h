#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_TILEDPRODUCT_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_TILEDPRODUCT_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// Emits the launch of a kernel for which `Emission::isTiledProduct` holds.
void emitTiledProduct(Emission &emission);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_TILEDPRODUCT_H
