#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_LAUNCHES_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_LAUNCHES_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// Emits the launches that compute the kernel, whose conditions hold.
void emitLaunches(Emission &emission);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_LAUNCHES_H
