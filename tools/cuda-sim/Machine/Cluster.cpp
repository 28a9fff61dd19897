//===- Cluster.cpp - Scheduling warps, and the barriers between them ------===//

#include "Machine/Cluster.h"

#include <algorithm>
#include <cfenv>

using namespace cudasim;

Cluster::Cluster(const Launch &launch, GlobalMemory &memory, Counters &counters)
    : launch(launch), memory(memory), counters(counters),
      shape(launch.cluster.value_or(Dim3())),
      count{launch.grid.x / shape.x, launch.grid.y / shape.y,
            launch.grid.z / shape.z} {
  uint64_t threads = launch.block.count();
  // Blocks and warps point at each other, so neither may move.
  blocks.reserve(shape.count());
  warps.reserve(shape.count() * ((threads + warpSize - 1) / warpSize));
  for (uint32_t rank = 0; rank < shape.count(); ++rank) {
    Block &block = blocks.emplace_back(launch.kernel->shared.storageSize);
    ThreadPosition &position = block.position;
    position.blockSize = launch.block;
    position.gridSize = launch.grid;
    position.blockInCluster = shape.position(rank);
    position.clusterSize = shape;
    position.clusterCount = count;
    position.rank = rank;
    for (unsigned first = 0; first < threads; first += warpSize)
      block.warps.push_back(
          &warps.emplace_back(*this, block, warps.size(), first));
  }
}

void Cluster::runGrid() {
  for (uint64_t index = 0; index < count.count(); ++index) {
    start(count.position(index));
    runToEnd();
    mbarriers.finishCluster();
    for (Block &block : blocks)
      block.history.finishCluster(/*memoryLivesOn=*/false);
    for (Buffer &buffer : buffers)
      if (buffer.history)
        buffer.history->finishCluster(/*memoryLivesOn=*/true);
  }
}

void Cluster::start(Dim3 position) {
  clock = completedPhases = 0;
  for (Block &block : blocks) {
    Dim3 inner = block.position.blockInCluster;
    block.position.cluster = position;
    block.position.block = {position.x * shape.x + inner.x,
                            position.y * shape.y + inner.y,
                            position.z * shape.z + inner.z};
    block.barrierTime = 0;
    block.liveWarps = block.warps.size();
    block.lastPeerAccess = {};
  }
  for (Warp &warp : warps)
    warp.start();
}

void Cluster::runToEnd() {
  for (bool hasMoved = true; hasMoved;) {
    hasMoved = false;
    for (Block &block : blocks) {
      for (Warp *warp : block.warps)
        hasMoved |= warp->run();
      hasMoved |= tryOpenBlockBarrier(block);
    }
    hasMoved |= tryCompletePhase();
  }
  if (!std::all_of(warps.begin(), warps.end(), std::mem_fn(&Warp::hasExited)))
    reportDeadlock();
}

template <typename... Parts>
[[noreturn]] static void failAt(const Warp &warp, Path path,
                                const Parts &...parts) {
  fail(Result::LaunchFailed, warp.describe(firstLane(path.lanes), path.pc),
       ": ", parts...);
}

/// Fails unless all threads of the block may meet `first` at its barrier.
static void checkConvergence(const Block &block, const Warp &firstWarp) {
  const std::vector<Instruction> &code = firstWarp.kernel.instructions;
  Path first = firstWarp.getPaths().front();
  const Instruction &barrier = code[first.pc];
  for (const Warp *warp : block.warps) {
    if (barrier.isAligned && warp->exitedLanes())
      failAt(firstWarp, first, "divergent barrier: ",
             warp->describeThread(firstLane(warp->exitedLanes())),
             " exited without reaching it");
    for (Path path : warp->getPaths()) {
      const Instruction &other = code[path.pc];
      if (path.pc != first.pc && (barrier.isAligned || other.isAligned ||
                                  barrier.target != other.target))
        failAt(firstWarp, first, "divergent barrier: ",
               warp->describeThread(firstLane(path.lanes)),
               " waits at the one in line ", other.line);
    }
  }
}

static Votes countVotes(const Block &block) {
  Votes votes;
  for (Warp *warp : block.warps) {
    for (Path path : warp->getPaths()) {
      const Instruction &barrier = warp->kernel.instructions[path.pc];
      if (!barrier.vote)
        continue;
      Mask set = lanesWhere(warp->rows(), *barrier.vote);
      Mask yes = barrier.voteIsNegated ? ~set : set;
      votes.yes += __builtin_popcount(path.lanes & yes);
      votes.no += __builtin_popcount(path.lanes & ~yes);
    }
  }
  return votes;
}

bool Cluster::tryOpenBlockBarrier(Block &block) {
  const Warp *first = nullptr;
  for (const Warp *warp : block.warps) {
    for (Path path : warp->getPaths()) {
      if (launch.kernel->instructions[path.pc].flow != Flow::BlockBarrier)
        return false;
      first = first ? first : warp;
    }
  }
  if (!first)
    return false;
  checkConvergence(block, *first);
  block.barrierTime = ++clock;
  block.votes = countVotes(block);
  for (Warp *warp : block.warps)
    warp->passBarrier();
  return true;
}

void Cluster::arrive(Warp &warp, unsigned lane, bool releases) {
  if (warp.phases.arrivals != warp.phases.waits)
    warp.fail(lane, Result::LaunchFailed,
              "a second arrival at the cluster barrier, with no wait between");
  ++warp.phases.arrivals;
  if (releases)
    warp.phases.releaseTime = ++clock;
}

bool Cluster::tryCompletePhase() {
  bool anyArrived = false;
  for (const Warp &warp : warps) {
    bool hasArrived = warp.phases.arrivals > completedPhases;
    if (!hasArrived && !warp.hasExited())
      return false;
    anyArrived |= hasArrived;
  }
  if (!anyArrived)
    return false;
  ++completedPhases;
  released.clear();
  for (Warp &warp : warps) {
    released.push_back(warp.phases.releaseTime);
    warp.wake();
  }
  return true;
}

bool Cluster::tryWait(Warp &warp, unsigned lane) {
  if (warp.phases.arrivals == warp.phases.waits)
    warp.fail(lane, Result::LaunchFailed,
              "a wait at the cluster barrier, with no arrival before it");
  if (completedPhases < warp.phases.arrivals)
    return false;
  ++warp.phases.waits;
  warp.phases.acquired = released;
  return true;
}

/// Fails unless some warp of the finished `owner` outlasted its peers'
/// accesses.
static void checkOutlivedAccesses(const Block &owner) {
  const PeerAccess &access = owner.lastPeerAccess;
  for (const Warp *warp : owner.warps)
    if (warp->phases.waits >= access.phase)
      return;
  fail(Result::LaunchFailed, access.warp->describe(access.lane, access.pc),
       ": block ", owner.position.block,
       " may have exited: it waits at no cluster barrier after this access to "
       "its shared memory");
}

void Cluster::noteExit(const Warp &warp) {
  if (--warp.block.liveWarps == 0)
    checkOutlivedAccesses(warp.block);
}

void Cluster::notePeerAccess(const Warp &warp, unsigned lane, Block &owner) {
  if (warp.phases.waits == 0)
    warp.fail(lane, Result::LaunchFailed, "block ", owner.position.block,
              " may not have started: no cluster barrier comes before this "
              "access to its shared memory");
  uint32_t phase = warp.phases.arrivals + 1;
  if (phase > owner.lastPeerAccess.phase)
    owner.lastPeerAccess = {phase, &warp, lane, warp.getPc()};
  if (owner.liveWarps == 0)
    checkOutlivedAccesses(owner);
}

void Cluster::reportDeadlock() const {
  // A stuck warp collective also holds up the barriers, so it is the cause.
  static constexpr std::pair<Flow, const char *> meetings[] = {
      {Flow::WholeWarp, "matrix instruction"},
      {Flow::Collective, "shuffle, vote or warp barrier"},
      {Flow::ClusterArrive, "barrier"},
      {Flow::BlockBarrier, "barrier"},
      {Flow::ClusterWait, "barrier"}};
  for (auto [flow, name] : meetings)
    for (const Warp &warp : warps)
      for (Path path : warp.getPaths())
        if (launch.kernel->instructions[path.pc].flow == flow)
          failAt(warp, path, "divergent ", name,
                 ": some of the threads that it waits for never come");
  for (const Warp &warp : warps)
    for (Path path : warp.getPaths())
      failAt(warp, path,
             "the mbarrier never gets exactly the arrivals and bytes that it "
             "expects");
  fail(Result::Unknown, "kernel ", launch.kernel->name, " is stuck");
}

Buffer *Cluster::addBuffer(uint64_t address, unsigned size) {
  Allocation *allocation = memory.find(address, size);
  if (!allocation)
    return nullptr;
  Buffer &buffer = buffers.emplace_back(Buffer{allocation, std::nullopt});
  if (allocation->bytes.size() <= Buffer::maxCheckedSize)
    buffer.history.emplace(allocation->bytes.size());
  return &buffer;
}

namespace {

/// Keeps the caller's rounding and flush-to-zero modes out of the kernel.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

} // namespace

void cudasim::run(const Launch &launch, GlobalMemory &memory,
                  Counters &counters) {
  DefaultFloatEnvironment environment;
  ++counters.launches;
  Cluster(launch, memory, counters).runGrid();
}
