//===- MBarrier.h - Barriers in shared memory that count bytes ------------===//
//
// Only an mbarrier's first phase is modelled. It ends when every expected
// thread has arrived and every expected byte of st.async has landed.
//
//===----------------------------------------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_MBARRIER_H
#define SOFTMAX_CUDA_SIM_MACHINE_MBARRIER_H

#include "Machine/History.h"

namespace cudasim {

struct Block;

struct MBarrier {
  bool isComplete() const { return pendingArrivals == 0 && pendingBytes == 0; }

  Block *owner = nullptr;
  /// In the owner's shared memory.
  uint32_t address = 0;
  int64_t pendingArrivals = 0, pendingBytes = 0;
  Stamp initialised{};
  /// The phase of the cluster's barrier that a fence lets publish it, or 0.
  uint32_t publishedIn = 0;
  bool hasReceived = false;
  /// A bit for each warp of the owner that has seen the phase end.
  uint32_t seenBy = 0;
};

/// The mbarriers of the running cluster. Addresses are in shared::cluster.
class MBarriers {
public:
  void initialise(Warp &warp, unsigned lane, uint64_t address, uint32_t count);
  /// fence.mbarrier_init: a relaxed arrival now publishes these lanes' own.
  void fence(const Warp &warp, uint32_t lanes);
  void arrive(Warp &warp, unsigned lane, uint64_t address, uint32_t bytes);
  bool tryWait(Warp &warp, unsigned lane, uint64_t address);
  /// st.async. Only a wait at the mbarrier orders an access after it.
  void store(Warp &warp, unsigned lane, uint64_t address, const void *data,
             unsigned size, uint64_t barrierAddress);
  bool hasSeen(const Warp &warp, unsigned index) const;
  /// Fails if a block may have exited before a store reached it.
  void finishCluster();

private:
  MBarrier &find(Warp &warp, unsigned lane, uint64_t address);
  MBarrier &findOwn(Warp &warp, unsigned lane, uint64_t address);

  std::vector<MBarrier> barriers;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_MBARRIER_H
