//===- MBarrier.cpp - Barriers in shared memory that count bytes ----------===//

#include "Machine/MBarrier.h"

#include "Machine/Access.h"
#include "Machine/Cluster.h"

using namespace cudasim;

static uint32_t bitOf(const Warp &warp) {
  return 1U << (warp.index - warp.block.warps.front()->index);
}

static void wakeIfComplete(const MBarrier &barrier) {
  if (barrier.isComplete())
    for (Warp *warp : barrier.owner->warps)
      warp->wake();
}

static void requireOpen(const Warp &warp, unsigned lane,
                        const MBarrier &barrier) {
  if (barrier.isComplete())
    warp.fail(lane, Result::LaunchFailed,
              "the mbarrier's first phase has already ended");
}

void MBarriers::initialise(Warp &warp, unsigned lane, uint64_t address,
                           uint32_t count) {
  uint64_t opaque = 0;
  cudasim::store(warp, lane, {Space::Shared, sizeof opaque}, address, &opaque);
  MBarrier &barrier = barriers.emplace_back();
  barrier.owner = &warp.block;
  barrier.address = address & ~rankField;
  barrier.pendingArrivals = count;
  barrier.initialised = warp.stamp(lane);
}

void MBarriers::fence(const Warp &warp, uint32_t lanes) {
  for (MBarrier &barrier : barriers)
    if (barrier.initialised.warp == warp.index &&
        hasLane(lanes, barrier.initialised.lane) && barrier.publishedIn == 0)
      barrier.publishedIn = warp.phases.arrivals + 1;
}

MBarrier &MBarriers::find(Warp &warp, unsigned lane, uint64_t address) {
  const Block &owner = findOwner(warp, lane, address);
  for (MBarrier &barrier : barriers)
    if (barrier.owner == &owner && barrier.address == (address & ~rankField) &&
        (warp.isOrderedAfter(lane, barrier.initialised) ||
         (barrier.publishedIn && warp.phases.waits >= barrier.publishedIn)))
      return barrier;
  warp.fail(lane, Result::LaunchFailed,
            "no barrier orders this after the mbarrier's initialisation");
}

MBarrier &MBarriers::findOwn(Warp &warp, unsigned lane, uint64_t address) {
  MBarrier &barrier = find(warp, lane, address);
  if (barrier.owner != &warp.block)
    warp.fail(lane, Result::IllegalAddress, "the mbarrier is another block's");
  return barrier;
}

void MBarriers::arrive(Warp &warp, unsigned lane, uint64_t address,
                       uint32_t bytes) {
  MBarrier &barrier = findOwn(warp, lane, address);
  if (barrier.pendingArrivals-- == 0)
    warp.fail(lane, Result::LaunchFailed,
              "more arrivals than the mbarrier expects");
  barrier.pendingBytes += bytes;
  wakeIfComplete(barrier);
}

bool MBarriers::tryWait(Warp &warp, unsigned lane, uint64_t address) {
  MBarrier &barrier = findOwn(warp, lane, address);
  if (barrier.isComplete())
    barrier.seenBy |= bitOf(warp);
  return barrier.isComplete();
}

void MBarriers::store(Warp &warp, unsigned lane, uint64_t address,
                      const void *data, unsigned size,
                      uint64_t barrierAddress) {
  MBarrier &barrier = find(warp, lane, barrierAddress);
  if (barrier.owner != &findOwner(warp, lane, address))
    warp.fail(lane, Result::IllegalAddress,
              "the data and the mbarrier lie in different blocks");
  requireOpen(warp, lane, barrier);
  Access access{Space::SharedCluster, size};
  access.mbarrier = &barrier - barriers.data();
  cudasim::store(warp, lane, access, address, data);
  barrier.pendingBytes -= size;
  barrier.hasReceived = true;
  wakeIfComplete(barrier);
}

bool MBarriers::hasSeen(const Warp &warp, unsigned index) const {
  return barriers[index].owner == &warp.block &&
         (barriers[index].seenBy & bitOf(warp));
}

void MBarriers::finishCluster() {
  for (const MBarrier &barrier : barriers)
    if (barrier.hasReceived && !barrier.seenBy)
      fail(Result::LaunchFailed, "block ", barrier.owner->position.block,
           " may have exited: it never waits for an asynchronous store to its "
           "shared memory");
  barriers.clear();
}
