//===- Chip.h - The simulated chips and their limits ----------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_CHIP_H
#define SOFTMAX_CUDA_SIM_MACHINE_CHIP_H

#include "Machine/Launch.h"

namespace cudasim {

struct Chip {
  static constexpr uint32_t maxThreadsPerBlock = 1024;
  static constexpr Dim3 maxBlock{1024, 1024, 64};
  static constexpr Dim3 maxGrid{0x7FFFFFFF, 65535, 65535};
  /// Without the opt-in, and for static arrays in any case.
  static constexpr uint32_t defaultSharedBytes = 48 << 10;
  static constexpr uint32_t portableClusterSize = 8;

  /// Fails for a chip that is not in the table. `name` is such as "sm_90".
  static const Chip &find(const std::string &name);

  /// Takes a CUdevice_attribute.
  int attribute(int id) const;
  void checkKernel(const Kernel &kernel) const;
  void checkLaunch(const Launch &launch) const;
  /// The most blocks that a cluster of this launch could have.
  uint32_t findLargestCluster(const Launch &launch) const;
  uint64_t memoryBytes() const { return uint64_t(memoryGiB) << 30; }
  uint32_t optInSharedBytes() const { return optInSharedKiB << 10; }

  int sm;
  const char *model;
  int multiprocessors;
  int threadsPerMultiprocessor;
  int optInSharedKiB;
  int multiprocessorSharedKiB;
  int cacheMiB;
  int memoryGiB;
  /// 0 where there are no clusters.
  uint32_t maxClusterSize;
  /// 0 where there is no stream-ordered allocation.
  uint32_t memoryPools = 1;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_CHIP_H
