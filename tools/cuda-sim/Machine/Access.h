//===- Access.h - Checked loads and stores --------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_ACCESS_H
#define SOFTMAX_CUDA_SIM_MACHINE_ACCESS_H

#include "Ptx/Kernel.h"

#include <algorithm>

namespace cudasim {

struct Block;

struct Access {
  static constexpr unsigned maxSize = 32;

  Space space = Space::Generic;
  unsigned size = 0;
  /// What a partial copy leaves unread. With `size` it makes a power of two, to
  /// which the address must be aligned.
  uint8_t padding = 0;
  bool isNonCoherent = false;
  /// For cp.async: it lasts until its thread waits.
  bool isCopy = false;
  /// For ldmatrix: one lane gives the address, but others get the bytes.
  bool isByWholeWarp = false;
  /// For st.async: the index of the mbarrier that counts it.
  std::optional<uint16_t> mbarrier = std::nullopt;
};

/// Where a state space's 32-bit addresses lie among the generic ones: between
/// the host's and global memory's.
constexpr uint64_t windowOf(Space space) {
  if (space == Space::Shared || space == Space::SharedCluster)
    return uint64_t(2) << 56;
  return space == Space::Local ? uint64_t(3) << 56 : 0;
}

/// The top bits of a shared address are 0 for the thread's own block, or one
/// more than the rank of a block in the cluster.
constexpr unsigned rankShift = 27;
constexpr uint64_t rankField = uint64_t(31) << rankShift;

inline uint64_t inBlock(uint64_t address, uint32_t rank) {
  return (address & ~rankField) | (std::min(rank, 30U) + 1) << rankShift;
}

/// These fail at whatever hardware would punish.
Block &findOwner(Warp &warp, unsigned lane, uint64_t sharedAddress);
const uint8_t *load(Warp &warp, unsigned lane, Access access, uint64_t address);
void store(Warp &warp, unsigned lane, Access access, uint64_t address,
           const void *data);

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_ACCESS_H
