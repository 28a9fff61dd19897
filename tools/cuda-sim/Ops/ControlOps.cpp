//===- ControlOps.cpp - Branches, barriers and warp collectives -----------===//

#include "Machine/Cluster.h"
#include "Ops/Ops.h"

#include <utility>

using namespace cudasim;

static Reg<uint32_t> makeCollective(Decoder &d, size_t membersIndex) {
  d.instruction.flow = Flow::Collective;
  d.instruction.kind = InstructionClass::Shuffle;
  d.instruction.members = d.source<uint32_t>(membersIndex);
  return d.instruction.members;
}

/// The lane that a shuffle reads from, or -1 where that is out of range.
/// `control` holds a clamp and, in its second byte, a segment mask.
static int findSourceLane(char mode, int lane, uint32_t operand,
                          uint32_t control) {
  int amount = int(operand & 31), segment = int((control >> 8) & 31);
  int first = lane & segment;
  int bound = first | (int(control & 31) & ~segment);
  if (mode == 'u')
    return lane - amount >= bound ? lane - amount : -1;
  int source = mode == 'd'   ? lane + amount
               : mode == 'b' ? lane ^ amount
                             : first | (amount & ~segment);
  return source <= bound ? source : -1;
}

static void decodeShuffle(Decoder &d) {
  std::string_view name = d.takeAny({"up", "down", "bfly", "idx"});
  if (name.empty() || !d.take("sync") || !d.take("b32"))
    d.reject();
  auto result = d.result<uint32_t>(), value = d.source<uint32_t>(1);
  auto operand = d.source<uint32_t>(2), control = d.source<uint32_t>(3);
  Reg<uint32_t> members = makeCollective(d, 4);
  Reg<bool> inRange = d.secondResult().value_or(d.temporary<bool>());
  d.emit([=, mode = name[0]](Warp &warp, Mask lanes) {
    Row *rows = warp.rows();
    Row values = rows[value.row];
    forEachLane(lanes, [&](unsigned lane) {
      int found = findSourceLane(mode, int(lane), readLane(rows, operand, lane),
                                 readLane(rows, control, lane));
      unsigned source = found < 0 ? lane : found;
      if (!hasLane(lanes & readLane(rows, members, lane), source))
        warp.fail(lane, Result::LaunchFailed, "divergent shuffle: lane ",
                  source, ", which this thread reads, takes no part");
      rows[result.row].lanes[lane] = values.lanes[source];
      rows[inRange.row].lanes[lane] = found >= 0;
    });
  });
}

static void decodeVote(Decoder &d) {
  std::string_view mode = d.takeAny({"all", "any", "uni", "ballot"});
  bool isBallot = mode == "ballot";
  if (mode.empty() || !d.take("sync") || !d.take(isBallot ? "b32" : "pred"))
    d.reject();
  Reg<uint32_t> result{d.resultRow(d.operand(0), isBallot ? 32 : 1)};
  Reg<bool> predicate = d.source<bool>(1);
  Reg<uint32_t> members = makeCollective(d, 2);
  bool isAny = mode == "any", isUniform = mode == "uni";
  d.emit([=](Warp &warp, Mask lanes) {
    Row *rows = warp.rows();
    Mask yes = lanesWhere(rows, predicate);
    assign(rows, result, lanes, [&](unsigned lane) -> uint32_t {
      Mask voters = lanes & readLane(rows, members, lane);
      Mask votes = yes & voters;
      if (isBallot)
        return votes;
      return isAny ? votes != 0 : votes == voters || (isUniform && !votes);
    });
  });
}

static void decodeWarpBarrier(Decoder &d) {
  if (!d.take("sync"))
    d.reject();
  Reg<uint32_t> members = makeCollective(d, 0);
  d.instruction.kind = InstructionClass::Barrier;
  d.emit([=](Warp &warp, Mask lanes) { warp.orderAccesses(lanes, members); });
}

static void decodeClusterBarrier(Decoder &d) {
  d.requireTarget(90);
  d.take("aligned");
  d.instruction.kind = InstructionClass::Barrier;
  d.instruction.members = {d.symbols.constant(allLanes)};
  if (d.take("arrive")) {
    d.instruction.flow = Flow::ClusterArrive;
    d.instruction.releases = d.takeAny({"release", "relaxed"}) != "relaxed";
  } else if (d.take("wait")) {
    d.instruction.flow = Flow::ClusterWait;
    d.take("acquire");
  } else {
    d.reject();
  }
}

/// bar.red d, number, {!}p
static void decodeBarrierReduction(Decoder &d) {
  std::string_view mode = d.takeAny({"and", "or", "popc"});
  bool counts = mode == "popc", needsAll = mode == "and";
  if (mode.empty() || !d.take(counts ? "u32" : "pred"))
    d.reject();
  Operand vote = d.operand(2);
  d.instruction.voteIsNegated = std::exchange(vote.isNegated, false);
  d.instruction.vote = Reg<bool>{d.sourceRow(vote, 1)};
  Reg<uint32_t> result{d.resultRow(d.operand(0), counts ? 32 : 1)};
  d.emit([=](Warp &warp, Mask lanes) {
    auto [yes, no] = warp.block.votes;
    uint32_t value = counts ? yes : (needsAll ? no == 0 : yes != 0);
    assign(warp.rows(), result, lanes, [=](unsigned) { return value; });
  });
}

static void decodeBlockBarrier(Decoder &d) {
  d.take("cta");
  bool reduces = d.take("red");
  if (reduces)
    decodeBarrierReduction(d);
  else if (!d.take("sync"))
    d.reject();
  d.instruction.flow = Flow::BlockBarrier;
  d.instruction.kind = InstructionClass::Barrier;
  d.instruction.isAligned = d.opcode == "bar" || d.take("aligned");
  uint64_t number = d.immediate(reduces ? 1 : 0);
  if (number > 15)
    fail(Result::InvalidPtx, "a block has barriers 0 to 15");
  d.instruction.target = number;
}

bool cudasim::decodeControlOp(Decoder &d) {
  if (d.opcode == "bra") {
    d.take("uni");
    d.operand(0); // The parser resolves the label.
    d.instruction.flow = Flow::Branch;
  } else if (d.isAnyOf({"ret", "exit"})) {
    d.take("uni");
    d.instruction.flow = Flow::Exit;
  } else if (d.opcode == "trap") {
    d.emit([](Warp &warp, Mask lanes) {
      warp.fail(firstLane(lanes), Result::LaunchFailed, "the kernel trapped");
    });
  } else if (d.opcode == "pmevent") {
    d.take("mask");
    d.operand(0); // Only a profiler sees the event.
    d.emit([](Warp &, Mask) {});
  } else if (d.opcode == "shfl") {
    decodeShuffle(d);
  } else if (d.opcode == "vote") {
    decodeVote(d);
  } else if (d.opcode == "bar" && d.take("warp")) {
    decodeWarpBarrier(d);
  } else if (d.opcode == "barrier" && d.take("cluster")) {
    decodeClusterBarrier(d);
  } else if (d.isAnyOf({"bar", "barrier"})) {
    decodeBlockBarrier(d);
  } else {
    return false;
  }
  return true;
}
