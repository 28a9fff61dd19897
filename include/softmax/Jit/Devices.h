// Opens a GPU, or the simulator that is installed beside the compiler.

#ifndef SOFTMAX_JIT_DEVICES_H
#define SOFTMAX_JIT_DEVICES_H

#include "softmax/Runtime.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::softmax {

llvm::Expected<SoftmaxRtDevice *> openGpu(int32_t ordinal);

/// A process has one simulated GPU. It is the `chip` of the first call that
/// succeeds, or the simulator's default if that is empty.
llvm::Expected<SoftmaxRtDevice *> openSimulator(llvm::StringRef chip,
                                                int32_t ordinal);

/// The work that the simulator has seen.
struct SimulatorCounters {
  uint64_t launches = 0;
  uint64_t bytesRead = 0;
  uint64_t bytesWritten = 0;

  SimulatorCounters operator-(const SimulatorCounters &earlier) const {
    return {launches - earlier.launches, bytesRead - earlier.bytesRead,
            bytesWritten - earlier.bytesWritten};
  }
};

/// The simulator must be open.
SimulatorCounters getSimulatorCounters();

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_DEVICES_H
