//===- Warp.h - 32 threads that run an instruction together ---------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_WARP_H
#define SOFTMAX_CUDA_SIM_MACHINE_WARP_H

#include "Fault.h"
#include "Machine/CopyGroups.h"
#include "Ptx/Kernel.h"

namespace cudasim {

struct Block;
class Cluster;
struct Stamp;

/// Lanes that stand at the same instruction.
struct Path {
  uint32_t pc;
  Mask lanes;
  bool isWaiting;
};

/// A warp's part in the cluster's barrier, whose phases count from 1.
struct ClusterPhases {
  uint32_t arrivals = 0, waits = 0;
  /// The time of the last arrival that published this warp's accesses.
  uint32_t releaseTime = 0;
  /// For each warp of the cluster: its accesses before this time are visible.
  std::vector<uint32_t> acquired;
};

class Warp {
public:
  Warp(Cluster &cluster, Block &block, unsigned index, unsigned firstThread);

  /// Starts the threads of the block's present position.
  void start();
  /// Runs until every lane waits or has exited. Returns whether any could run.
  bool run();
  /// Has waiting lanes look again at what they wait for.
  void wake();
  /// Moves every lane past the block barrier at which it waits.
  void passBarrier();

  Row *rows() { return registers.data(); }
  uint8_t *localMemory(unsigned lane) {
    return local.data() + size_t(lane) * kernel.local.storageSize;
  }
  const std::vector<Path> &getPaths() const { return paths; }
  bool hasExited() const { return live == 0; }
  Mask exitedLanes() const { return launched & ~live; }

  /// An access that `lane` makes now.
  Stamp stamp(unsigned lane) const;
  /// bar.warp.sync: orders each lane's accesses with those of its members.
  void orderAccesses(Mask lanes, Reg<uint32_t> members);
  /// Whether a barrier, or program order, puts `lane` after the access. It may
  /// be Stamp::wholeWarp.
  bool isOrderedAfter(unsigned lane, Stamp earlier) const;

  std::string describeThread(unsigned lane) const;
  /// The kernel, the thread and the instruction at `pc`.
  std::string describe(unsigned lane, uint32_t pc) const;
  uint32_t getPc() const { return currentPc; }
  template <typename... Parts>
  [[noreturn, gnu::cold, gnu::noinline]] void
  fail(unsigned lane, Result result, const Parts &...parts) const {
    cudasim::fail(result, describe(lane, currentPc), ": ", parts...);
  }

  Cluster &cluster;
  Block &block;
  const Kernel &kernel;
  /// In the cluster.
  const unsigned index;
  ClusterPhases phases;
  CopyGroups copies;

private:
  void runPath(Path path, uint32_t nextPathPc);
  void execute(const Instruction &instruction, Mask lanes);
  /// Returns the lanes that go on to the next instruction.
  Mask steer(const Instruction &instruction, Mask lanes);
  Mask gather(const Instruction &instruction, Mask lanes);
  void addPath(uint32_t pc, Mask lanes, bool isWaiting);
  bool isOrderedInWarp(unsigned lane, Stamp earlier) const;

  unsigned firstThread;
  std::vector<Row> registers;
  std::vector<uint8_t> local;
  /// Sorted by pc.
  std::vector<Path> paths;
  uint32_t currentPc = 0;
  Mask launched = 0, live = 0;
  /// When each pair of lanes last met at bar.warp.sync; empty before the first.
  std::vector<Row> meetings;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_WARP_H
