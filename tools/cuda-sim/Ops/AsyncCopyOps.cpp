//===- AsyncCopyOps.cpp - cp.async and its groups -------------------------===//

#include "Machine/Access.h"
#include "Machine/Cluster.h"
#include "Ops/Addresses.h"
#include "Ops/Ops.h"

#include <cstring>

using namespace cudasim;

static constexpr unsigned maxCopySize = 16;

/// How many bytes come from the source: all, a number, or none if a predicate
/// holds.
static Reg<uint32_t> decodeSourceSize(Decoder &d, unsigned size, bool isGiven) {
  if (!isGiven)
    return {d.symbols.constant(size)};
  if (d.registerBits(d.operand(3)) != 1)
    return d.source<uint32_t>(3);
  return d.map(
      d.temporary<uint32_t>(), [=](bool ignores) { return ignores ? 0 : size; },
      d.source<bool>(3));
}

static void copyAsync(Warp &warp, unsigned lane, uint64_t to, uint64_t from,
                      unsigned size, unsigned sourceSize) {
  if (sourceSize > size)
    warp.fail(lane, Result::LaunchFailed, "a source size of ", sourceSize,
              " in a copy of ", size, " bytes");
  Access read{Space::Global, sourceSize}, write{Space::Shared, size};
  read.padding = size - sourceSize;
  read.isCopy = write.isCopy = true;
  uint8_t bytes[maxCopySize] = {};
  if (sourceSize)
    std::memcpy(bytes, load(warp, lane, read, from), sourceSize);
  store(warp, lane, write, to, bytes);
}

static void decodeCopy(Decoder &d) {
  std::string_view level = d.takeAny({"ca", "cg"});
  if (level.empty() || !d.take("global") || takeSpace(d) != Space::Shared)
    d.reject();
  d.takeAny({"L2::64B", "L2::128B", "L2::256B"});
  bool hasPolicy = d.take("L2::cache_hint");
  Address to = decodeAddress(d, 0, Space::Shared);
  Address from = decodeAddress(d, 1, Space::Global);
  uint64_t size = d.immediate(2);
  if (size != maxCopySize && (level == "cg" || (size != 4 && size != 8)))
    fail(Result::InvalidPtx, "a copy has 16 bytes, or with .ca also 4 or 8");
  bool hasSourceSize = d.operandCount() > 3U + hasPolicy;
  Reg<uint32_t> sourceSize = decodeSourceSize(d, size, hasSourceSize);
  if (hasPolicy)
    d.source<uint64_t>(3 + hasSourceSize);
  d.emit([=](Warp &warp, Mask lanes) {
    const Row *rows = warp.rows();
    forEachLane(lanes, [&](unsigned lane) {
      copyAsync(warp, lane, to.locate(rows, lane), from.locate(rows, lane),
                size, readLane(rows, sourceSize, lane));
    });
  });
}

static void emitCommit(Decoder &d) {
  d.emit([](Warp &warp, Mask lanes) { warp.copies.commit(lanes); });
}

static void emitWait(Decoder &d, uint64_t pending) {
  d.emit([=](Warp &warp, Mask lanes) {
    warp.copies.wait(lanes, pending, warp.cluster.clock);
  });
}

bool cudasim::decodeAsyncCopyOp(Decoder &d) {
  if (d.opcode != "cp" || !d.take("async"))
    return false;
  d.requireTarget(80);
  if (d.take("commit_group")) {
    emitCommit(d);
  } else if (d.take("wait_group")) {
    emitWait(d, d.immediate(0));
  } else if (d.take("wait_all")) {
    emitCommit(d);
    emitWait(d, 0);
  } else {
    decodeCopy(d);
  }
  return true;
}
