// Opens a GPU, or the simulator that is installed beside the compiler.

#ifndef SOFTMAX_JIT_DEVICES_H
#define SOFTMAX_JIT_DEVICES_H

#include "softmax/Runtime.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::softmax {

llvm::Expected<SoftmaxRtDevice *> openGpu(int32_t ordinal);

/// A process has one simulated GPU. It is the `chip` of the first call that
/// succeeds, or the simulator's default if that is empty.
llvm::Expected<SoftmaxRtDevice *> openSimulator(llvm::StringRef chip,
                                                int32_t ordinal);

/// The work that the simulator has seen, under its own names and in its order.
struct SimulatorCounters {
  using Counts = llvm::SmallVector<std::pair<llvm::StringRef, uint64_t>, 0>;

  SimulatorCounters operator-(const SimulatorCounters &earlier) const;

  /// Launches, bytes, sectors and bank conflicts.
  Counts totals;
  /// By class.
  Counts instructions;
};

/// The simulator must be open.
SimulatorCounters getSimulatorCounters();

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_DEVICES_H
