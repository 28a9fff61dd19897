//===- Launch.h - One run of a kernel over a grid -------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_LAUNCH_H
#define SOFTMAX_CUDA_SIM_MACHINE_LAUNCH_H

#include "Ptx/Kernel.h"

namespace cudasim {

class GlobalMemory;

/// What cuFuncSetAttribute sets.
struct FunctionAttributes {
  std::optional<uint32_t> maxDynamicSharedBytes;
  bool allowsNonPortableCluster = false;
};

struct Launch {
  const Kernel *kernel = nullptr;
  FunctionAttributes attributes;
  Dim3 grid, block;
  std::optional<Dim3> cluster;
  uint32_t dynamicSharedBytes = 0;
  /// The storage of `kernel->params`.
  std::vector<uint8_t> params;
  /// The chip that runs it, which may be newer than the kernel's target.
  int sm = 0;
};

/// What the special registers tell a thread.
struct ThreadPosition {
  Dim3 thread, blockSize;
  Dim3 block, gridSize;
  Dim3 blockInCluster, clusterSize;
  Dim3 cluster, clusterCount;
  uint32_t lane = 0, rank = 0;
};

/// Runs the grid to its end or its first fault. The launch must be within the
/// chip's limits.
void run(const Launch &launch, GlobalMemory &memory, Counters &counters);

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_LAUNCH_H
