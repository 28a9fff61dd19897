//===- Cluster.h - The blocks that run at the same time -------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_CLUSTER_H
#define SOFTMAX_CUDA_SIM_MACHINE_CLUSTER_H

#include "Machine/Footprint.h"
#include "Machine/GlobalMemory.h"
#include "Machine/History.h"
#include "Machine/Launch.h"
#include "Machine/MBarrier.h"
#include "Machine/Warp.h"

namespace cudasim {

/// An access to another block's shared memory. That block must stay until the
/// accessing warp has arrived at `phase` of the cluster's barrier.
struct PeerAccess {
  uint32_t phase = 0;
  const Warp *warp = nullptr;
  unsigned lane = 0;
  uint32_t pc = 0;
};

/// The threads for and against, at a barrier that reduces.
struct Votes {
  uint32_t yes = 0, no = 0;
};

struct Block {
  explicit Block(uint32_t sharedSize)
      : shared(sharedSize), history(sharedSize) {}

  ThreadPosition position;
  std::vector<Warp *> warps;
  std::vector<uint8_t> shared;
  History history;
  /// When the last block barrier opened.
  uint32_t barrierTime = 0;
  Votes votes;
  unsigned liveWarps = 0;
  PeerAccess lastPeerAccess;
};

/// An allocation that the launch has touched.
struct Buffer {
  /// Larger ones are not checked for races, to spare the host's memory.
  static constexpr uint64_t maxCheckedSize = uint64_t(1) << 30;

  Allocation *allocation;
  std::optional<History> history;
};

/// Runs the clusters of a launch, one after the other. In a launch without
/// clusters each block is one.
class Cluster {
public:
  Cluster(const Launch &launch, GlobalMemory &memory, Counters &counters);
  Cluster(const Cluster &) = delete;
  Cluster &operator=(const Cluster &) = delete;

  void runGrid();

  void arrive(Warp &warp, unsigned lane, bool releases);
  /// Completes the warp's wait, if every other warp has arrived.
  bool tryWait(Warp &warp, unsigned lane);
  void noteExit(const Warp &warp);
  void notePeerAccess(const Warp &warp, unsigned lane, Block &owner);

  Buffer *findBuffer(uint64_t address, unsigned size) {
    for (Buffer &buffer : buffers)
      if (buffer.allocation->contains(address, size))
        return &buffer;
    return addBuffer(address, size);
  }

  const Launch &launch;
  GlobalMemory &memory;
  Counters &counters;
  Footprint footprint;
  std::vector<Block> blocks;
  std::vector<Warp> warps;
  MBarriers mbarriers;
  /// Advances at every barrier.
  uint32_t clock = 0;

private:
  void start(Dim3 position);
  void runToEnd();
  bool tryOpenBlockBarrier(Block &block);
  bool tryCompletePhase();
  [[noreturn]] void reportDeadlock() const;
  Buffer *addBuffer(uint64_t address, unsigned size);

  Dim3 shape, count;
  std::vector<Buffer> buffers;
  uint32_t completedPhases = 0;
  /// Each warp's release time, as of the last completed phase.
  std::vector<uint32_t> released;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_CLUSTER_H
