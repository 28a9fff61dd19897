//===- Chip.cpp - The simulated chips and their limits --------------------===//

#include "Machine/Chip.h"

#include "Fault.h"

using namespace cudasim;

static const Chip chips[] = {
    {75, "T4", 40, 1024, 64, 64, 4, 16, 0},
    {80, "A100", 108, 2048, 163, 164, 40, 80, 0},
    {86, "A10", 72, 1536, 99, 100, 6, 24, 0},
    {89, "L40S", 142, 1536, 99, 100, 96, 48, 0},
    {90, "H100", 132, 2048, 227, 228, 50, 80, 16},
    {100, "B200", 148, 2048, 227, 228, 126, 180, 16},
    {120, "RTX 5090", 170, 1536, 99, 100, 96, 32, 8},
};

const Chip &Chip::find(const std::string &name) {
  std::string known;
  for (const Chip &chip : chips) {
    if (name == concat("sm_", chip.sm))
      return chip;
    known += concat(" sm_", chip.sm);
  }
  fail(Result::InvalidValue, "the simulator has no chip '", name, "'; it has",
       known);
}

int Chip::attribute(int id) const {
  switch (id) {
  case 1: // MAX_THREADS_PER_BLOCK
    return maxThreadsPerBlock;
  case 2: // MAX_BLOCK_DIM_X, Y and Z
  case 3:
  case 4:
    return int(maxBlock[id - 2]);
  case 5: // MAX_GRID_DIM_X, Y and Z
  case 6:
  case 7:
    return int(maxGrid[id - 5]);
  case 8: // MAX_SHARED_MEMORY_PER_BLOCK
    return defaultSharedBytes;
  case 10: // WARP_SIZE
    return warpSize;
  case 12: // MAX_REGISTERS_PER_BLOCK
  case 82: // MAX_REGISTERS_PER_MULTIPROCESSOR
    return 65536;
  case 16: // MULTIPROCESSOR_COUNT
    return multiprocessors;
  case 38: // L2_CACHE_SIZE
    return cacheMiB << 20;
  case 39: // MAX_THREADS_PER_MULTIPROCESSOR
    return threadsPerMultiprocessor;
  case 75: // COMPUTE_CAPABILITY_MAJOR
    return sm / 10;
  case 76: // COMPUTE_CAPABILITY_MINOR
    return sm % 10;
  case 81: // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
    return multiprocessorSharedKiB << 10;
  case 97: // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    return optInSharedKiB << 10;
  case 115: // MEMORY_POOLS_SUPPORTED
    return int(memoryPools);
  case 120: // CLUSTER_LAUNCH
    return maxClusterSize != 0;
  default:
    fail(Result::InvalidValue, "the simulator has no device attribute ", id);
  }
}

void Chip::checkKernel(const Kernel &kernel) const {
  Target target = kernel.target;
  if (target.isExact ? target.sm != sm : target.sm > sm)
    fail(Result::InvalidPtx, "PTX for .target sm_", target.sm,
         target.isExact ? "a" : "", " cannot run on sm_", sm);
  if (kernel.shared.packedSize > defaultSharedBytes)
    fail(Result::InvalidPtx, "kernel ", kernel.name, " has ",
         kernel.shared.packedSize, " bytes of static shared memory; at most ",
         defaultSharedBytes, " are allowed");
}

template <typename... Parts>
[[noreturn]] static void refuse(const Launch &launch, Result result,
                                const Parts &...parts) {
  fail(result, "launch of kernel ", launch.kernel->name, ": ", parts...);
}

static bool isWithin(Dim3 size, Dim3 limit) {
  return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

static void checkShape(const Launch &launch) {
  const Kernel &kernel = *launch.kernel;
  if (!isWithin(launch.grid, Chip::maxGrid))
    refuse(launch, Result::InvalidValue, "the grid ", launch.grid,
           " is empty or exceeds ", Chip::maxGrid);
  if (!isWithin(launch.block, Chip::maxBlock) ||
      launch.block.count() > Chip::maxThreadsPerBlock)
    refuse(launch, Result::InvalidValue, "the block ", launch.block,
           " is empty or exceeds ", Chip::maxBlock, " or ",
           Chip::maxThreadsPerBlock, " threads");
  if (kernel.maxThreads && launch.block.count() > kernel.maxThreads->count())
    refuse(launch, Result::InvalidValue, "the block ", launch.block,
           " exceeds .maxntid ", *kernel.maxThreads);
  if (kernel.requiredThreads && launch.block != *kernel.requiredThreads)
    refuse(launch, Result::InvalidValue, "the block ", launch.block,
           " differs from .reqntid ", *kernel.requiredThreads);
}

static void checkSharedMemory(const Chip &chip, const Launch &launch) {
  uint32_t fixed = launch.kernel->shared.packedSize;
  uint64_t total = uint64_t(fixed) + launch.dynamicSharedBytes;
  if (total > chip.optInSharedBytes())
    refuse(launch, Result::InvalidValue, total,
           " bytes of shared memory exceed the ", chip.optInSharedBytes(),
           " of sm_", chip.sm);
  uint32_t allowed = launch.attributes.maxDynamicSharedBytes.value_or(
      Chip::defaultSharedBytes - fixed);
  if (launch.dynamicSharedBytes > allowed)
    refuse(launch, Result::InvalidValue, launch.dynamicSharedBytes,
           " bytes of dynamic shared memory exceed the ", allowed,
           " that CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES allows");
}

static void checkCluster(const Chip &chip, const Launch &launch) {
  constexpr Result invalid = Result::InvalidClusterSize;
  const Kernel &kernel = *launch.kernel;
  if (!launch.cluster) {
    if (kernel.needsCluster)
      refuse(launch, invalid, ".explicitcluster needs a cluster size");
    return;
  }
  Dim3 cluster = *launch.cluster;
  uint32_t limit = chip.maxClusterSize;
  if (limit == 0)
    refuse(launch, Result::NotSupported, "sm_", chip.sm, " has no clusters");
  if (kernel.requiredCluster && cluster != *kernel.requiredCluster)
    refuse(launch, invalid, "the cluster ", cluster,
           " differs from .reqnctapercluster ", *kernel.requiredCluster);
  if (!isWithin(cluster, {limit, limit, limit}) || cluster.count() > limit)
    refuse(launch, invalid, "the cluster ", cluster,
           " is empty or exceeds the ", limit, " blocks of sm_", chip.sm);
  if (kernel.maxClusterSize && cluster.count() > *kernel.maxClusterSize)
    refuse(launch, invalid, "the cluster ", cluster,
           " exceeds .maxclusterrank ", *kernel.maxClusterSize);
  if (cluster.count() > Chip::portableClusterSize &&
      !launch.attributes.allowsNonPortableCluster)
    refuse(launch, invalid, "the cluster ", cluster,
           " needs CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED");
  for (unsigned axis = 0; axis < 3; ++axis)
    if (launch.grid[axis] % cluster[axis])
      refuse(launch, invalid, "the grid ", launch.grid,
             " is not a multiple of the cluster ", cluster);
}

void Chip::checkLaunch(const Launch &launch) const {
  checkKernel(*launch.kernel);
  checkShape(launch);
  checkSharedMemory(*this, launch);
  checkCluster(*this, launch);
}

uint32_t Chip::findLargestCluster(const Launch &launch) const {
  const Kernel &kernel = *launch.kernel;
  checkShape(launch);
  checkSharedMemory(*this, launch);
  if (maxClusterSize == 0)
    refuse(launch, Result::NotSupported, "sm_", sm, " has no clusters");
  if (kernel.requiredCluster)
    return kernel.requiredCluster->count();
  uint32_t limit = launch.attributes.allowsNonPortableCluster
                       ? maxClusterSize
                       : std::min(maxClusterSize, portableClusterSize);
  return std::min<uint32_t>(limit, kernel.maxClusterSize.value_or(limit));
}
