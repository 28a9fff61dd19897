//===- Access.cpp - Checked loads and stores ------------------------------===//

#include "Machine/Access.h"

#include "Machine/Cluster.h"

#include <cstring>

using namespace cudasim;

namespace {

/// One lane's access, on its way to the bytes.
struct Request {
  uint8_t *locate();
  uint8_t *locateGlobal();
  uint8_t *locateShared();
  uint32_t findOffset(const Layout &layout, const char *spaceName) const;
  void checkPeerAccess(Block &owner) const;
  void checkAlignment() const;
  Stamp makeStamp() const;
  [[noreturn]] void reportRace(Conflict conflict, const char *spaceName) const;
  void checkRace(History &history, uint64_t offset, const uint8_t *bytes,
                 const char *spaceName) const;

  const char *verb() const { return data ? "write" : "read"; }
  template <typename... Parts>
  [[noreturn]] void fail(Result result, const Parts &...parts) const {
    warp.fail(lane, result, parts...);
  }

  Warp &warp;
  unsigned lane;
  Access access;
  uint64_t address;
  /// Null for a load.
  const void *data;
};

} // namespace

void Request::checkAlignment() const {
  unsigned alignment = access.size + access.padding;
  if (address & (alignment - 1))
    fail(Result::MisalignedAddress, "misaligned ", verb(), " of ", alignment,
         " bytes at ", Hex{address});
}

Stamp Request::makeStamp() const {
  if (access.mbarrier)
    return {0, *access.mbarrier, Stamp::asynchronous};
  Stamp stamp = warp.stamp(access.isByWholeWarp ? Stamp::wholeWarp : lane);
  if (access.isCopy) {
    stamp.time = warp.copies.getOpenGroup(lane);
    stamp.isCopy = true;
  }
  return stamp;
}

void Request::reportRace(Conflict conflict, const char *spaceName) const {
  std::string other = "another block";
  const char *missing = "barrier";
  if (std::optional<Stamp> stamp = conflict.stamp) {
    if (stamp->lane == Stamp::asynchronous)
      other = "an asynchronous store";
    else if (stamp->lane == Stamp::wholeWarp)
      other =
          "the warp of " + warp.cluster.warps[stamp->warp].describeThread(0);
    else
      other = warp.cluster.warps[stamp->warp].describeThread(stamp->lane);
    if (stamp->isCopy) {
      other = "an asynchronous copy of " + other;
      bool isOwn = stamp->warp == warp.index && stamp->lane == lane &&
                   !access.isByWholeWarp;
      missing = isOwn ? "wait" : "wait with a barrier after it";
    }
  }
  fail(Result::LaunchFailed, spaceName, "-memory race: no ", missing,
       " orders this ", verb(), " and a ", conflict.wasWrite ? "write" : "read",
       " by ", other);
}

void Request::checkRace(History &history, uint64_t offset, const uint8_t *bytes,
                        const char *spaceName) const {
  std::optional<Conflict> conflict =
      history.note(warp, access.isByWholeWarp ? Stamp::wholeWarp : lane, offset,
                   access.size, data != nullptr, makeStamp());
  if (!conflict)
    return;
  // Two stores of one value give that value in either order. The manual
  // promises no such thing of copies.
  bool hasCopy = access.isCopy || (conflict->stamp && conflict->stamp->isCopy);
  if (!data || !conflict->wasWrite || hasCopy ||
      std::memcmp(bytes, data, access.size))
    reportRace(*conflict, spaceName);
}

uint8_t *Request::locateGlobal() {
  Cluster &cluster = warp.cluster;
  Buffer *buffer = cluster.findBuffer(address, access.size);
  if (!buffer)
    fail(Result::IllegalAddress, "global ", verb(), " of ",
         cluster.memory.explainMiss(address, access.size));
  checkAlignment();
  Counters &counters = cluster.counters;
  (data ? counters.bytesWritten : counters.bytesRead) += access.size;
  cluster.footprint.noteGlobal(address, data != nullptr);

  uint64_t offset = address - buffer->allocation->address;
  uint8_t *bytes = &buffer->allocation->bytes[offset];
  if (std::optional<History> &history = buffer->history) {
    checkRace(*history, offset, bytes, "global");
    if (access.isNonCoherent && history->countWritten(offset, access.size))
      fail(Result::LaunchFailed,
           "non-coherent read of memory that this launch has written");
  }
  return bytes;
}

uint32_t Request::findOffset(const Layout &layout,
                             const char *spaceName) const {
  const Variable *variable = layout.findNearest(address);
  if (!variable)
    fail(Result::IllegalAddress, spaceName, " ", verb(), " at ", Hex{address},
         ", out of bounds of every variable");
  int64_t size = variable->isDynamic ? warp.cluster.launch.dynamicSharedBytes
                                     : variable->size;
  int64_t offset = int64_t(address) - variable->address;
  if (offset < 0 || offset + access.size > size)
    fail(Result::IllegalAddress, spaceName, " ", verb(), " of ", access.size,
         " bytes at offset ", offset, ", out of bounds of ", variable->name,
         " (", size, " bytes)");
  checkAlignment();
  return variable->offset + offset;
}

Block &cudasim::findOwner(Warp &warp, unsigned lane, uint64_t sharedAddress) {
  std::vector<Block> &blocks = warp.cluster.blocks;
  uint64_t field = (sharedAddress & rankField) >> rankShift;
  if (field > blocks.size())
    warp.fail(lane, Result::IllegalAddress, "shared memory in rank ", field - 1,
              ", out of bounds of a cluster of ", blocks.size());
  return field == 0 ? warp.block : blocks[field - 1];
}

void Request::checkPeerAccess(Block &owner) const {
  if (access.space == Space::Shared)
    fail(Result::IllegalAddress, "another block's shared memory needs the "
                                 "state space .shared::cluster");
  // Otherwise the mbarrier shows whether the owner has started, and stays.
  if (!access.mbarrier)
    warp.cluster.notePeerAccess(warp, lane, owner);
}

uint8_t *Request::locateShared() {
  Block &owner = findOwner(warp, lane, address);
  if (&owner != &warp.block)
    checkPeerAccess(owner);
  address &= ~rankField;
  uint32_t offset = findOffset(warp.kernel.shared, "shared");
  warp.cluster.footprint.noteShared(lane, inBlock(address, owner.position.rank),
                                    access.size);
  uint8_t *bytes = &owner.shared[offset];
  if (!data && owner.history.countWritten(offset, access.size) != access.size)
    fail(Result::LaunchFailed,
         "uninitialised read of shared memory: it is never written, or the "
         "write races with this read");
  checkRace(owner.history, offset, bytes, "shared");
  return bytes;
}

uint8_t *Request::locate() {
  if (access.space == Space::Generic) {
    access.space = Space::Global;
    for (Space space : {Space::SharedCluster, Space::Local}) {
      if (address >> 32 == windowOf(space) >> 32) {
        access.space = space;
        address -= windowOf(space);
      }
    }
  }
  if (access.space == Space::Global)
    return locateGlobal();
  if (access.space == Space::Local)
    return warp.localMemory(lane) + findOffset(warp.kernel.local, "local");
  return locateShared();
}

const uint8_t *cudasim::load(Warp &warp, unsigned lane, Access access,
                             uint64_t address) {
  Request request{warp, lane, access, address, nullptr};
  if (access.space != Space::Param)
    return request.locate();
  uint32_t offset = request.findOffset(warp.kernel.params, "parameter");
  return &warp.cluster.launch.params[offset];
}

void cudasim::store(Warp &warp, unsigned lane, Access access, uint64_t address,
                    const void *data) {
  std::memcpy(Request{warp, lane, access, address, data}.locate(), data,
              access.size);
}
