#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWEMITTER_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWEMITTER_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// The aligned buffer that peeling follows: an output if there is one.
std::optional<unsigned> findLeadBuffer(const Emission &emission);

/// Emits the launches that compute the kernel, whose conditions hold.
void emitLaunches(Emission &emission);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWEMITTER_H
