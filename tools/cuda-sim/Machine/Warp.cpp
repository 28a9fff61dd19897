//===- Warp.cpp - 32 threads that run an instruction together -------------===//
//
// Lanes that branch apart form paths. The path with the lowest pc runs first,
// and paths merge where they meet. Correctness never rests on that order: lanes
// at a collective wait there until their peers come, by whatever route.
//
//===----------------------------------------------------------------------===//

#include "Machine/Warp.h"

#include "Machine/Cluster.h"

#include <algorithm>

using namespace cudasim;

void cudasim::blend(Row &to, const Row &from, Mask lanes) {
  Row merged;
  for (unsigned lane = 0; lane < warpSize; ++lane) {
    uint32_t keep = uint32_t(hasLane(lanes, lane)) - 1;
    merged.lanes[lane] = (to.lanes[lane] & keep) | (from.lanes[lane] & ~keep);
  }
  to = merged;
}

Warp::Warp(Cluster &cluster, Block &block, unsigned index, unsigned firstThread)
    : cluster(cluster), block(block), kernel(*cluster.launch.kernel),
      index(index), firstThread(firstThread), registers(kernel.initialRows) {
  uint64_t threadsLeft = cluster.launch.block.count() - firstThread;
  launched = threadsLeft < warpSize ? (Mask(1) << threadsLeft) - 1 : allLanes;
}

void Warp::start() {
  live = launched;
  paths = {{0, live, false}};
  phases = {};
  copies.clear();
  meetings.clear();
  local.assign(size_t(warpSize) * kernel.local.storageSize, poisonByte);

  ThreadPosition position = block.position;
  Dim3 size = position.blockSize, &thread = position.thread;
  thread = size.position(firstThread);
  for (position.lane = 0; position.lane < warpSize; ++position.lane) {
    for (const SpecialRow &special : kernel.specialRows)
      registers[special.row].lanes[position.lane] = special.read(position);
    if (++thread.x == size.x)
      thread = size.position(firstThread + position.lane + 1);
  }
}

void Warp::addPath(uint32_t pc, Mask lanes, bool isWaiting) {
  if (!lanes)
    return;
  auto place = std::find_if(paths.begin(), paths.end(),
                            [=](const Path &path) { return path.pc >= pc; });
  if (place == paths.end() || place->pc != pc)
    paths.insert(place, {pc, lanes, isWaiting});
  else
    *place = {pc, place->lanes | lanes, false};
}

void Warp::wake() {
  for (Path &path : paths)
    path.isWaiting = false;
}

void Warp::passBarrier() {
  for (Path &path : paths) {
    execute(kernel.instructions[path.pc], path.lanes);
    path = {path.pc + 1, path.lanes, false};
  }
}

bool Warp::run() {
  for (bool hasRun = false;; hasRun = true) {
    auto first = std::find_if(paths.begin(), paths.end(),
                              [](const Path &path) { return !path.isWaiting; });
    if (first == paths.end())
      return hasRun;
    Path path = *first;
    auto next = paths.erase(first);
    runPath(path, next == paths.end() ? UINT32_MAX : next->pc);
  }
}

void Warp::execute(const Instruction &instruction, Mask lanes) {
  cluster.counters.count(instruction.kind);
  for (const Action &action : instruction.actions)
    action(*this, lanes);
  cluster.footprint.addTo(cluster.counters);
}

/// Runs until some lanes leave the path, or it catches up with the next one.
void Warp::runPath(Path path, uint32_t nextPathPc) {
  for (currentPc = path.pc; currentPc != nextPathPc; ++currentPc) {
    const Instruction &instruction = kernel.instructions[currentPc];
    Mask lanes = path.lanes;
    if (instruction.guard) {
      Mask set = lanesWhere(rows(), *instruction.guard);
      lanes &= instruction.guardIsNegated ? ~set : set;
      if (!lanes) {
        // A card issues it all the same.
        cluster.counters.count(instruction.kind);
        continue;
      }
    }
    Mask going =
        instruction.flow == Flow::Next ? lanes : steer(instruction, lanes);
    if (going)
      execute(instruction, going);
    if (going != lanes)
      return addPath(currentPc + 1, going | (path.lanes & ~lanes), false);
  }
  addPath(currentPc, path.lanes, false);
}

Mask Warp::steer(const Instruction &instruction, Mask lanes) {
  Mask going = 0;
  switch (instruction.flow) {
  case Flow::Branch:
    execute(instruction, lanes);
    addPath(instruction.target, lanes, false);
    return 0;
  case Flow::Exit:
    execute(instruction, lanes);
    live &= ~lanes;
    wake();
    if (hasExited())
      cluster.noteExit(*this);
    return 0;
  case Flow::Next:
    return lanes;
  case Flow::BlockBarrier:
    break;
  case Flow::Collective:
    going = gather(instruction, lanes);
    break;
  case Flow::WholeWarp:
    going = lanes == allLanes ? lanes : 0;
    break;
  case Flow::ClusterArrive:
    going = gather(instruction, lanes);
    if (going)
      cluster.arrive(*this, firstLane(going), instruction.releases);
    break;
  case Flow::ClusterWait:
    if (gather(instruction, lanes) && cluster.tryWait(*this, firstLane(lanes)))
      going = lanes;
    break;
  case Flow::MBarrierWait:
    forEachLane(lanes, [&](unsigned lane) {
      uint64_t address = readLane(rows(), instruction.mbarrier, lane);
      going |= Mask(cluster.mbarriers.tryWait(*this, lane,
                                              address + instruction.target))
               << lane;
    });
    break;
  }
  addPath(currentPc, lanes & ~going, true);
  return going;
}

/// The lanes whose members are all here or have exited.
Mask Warp::gather(const Instruction &instruction, Mask lanes) {
  const Row &masks = registers[instruction.members.row];
  Mask ready = 0;
  for (Mask rest = lanes; rest;) {
    unsigned leader = firstLane(rest);
    Mask members = masks.lanes[leader], agreeing = 0;
    if (!hasLane(members, leader))
      fail(leader, Result::LaunchFailed, "the member mask ", Hex{members},
           " leaves out the thread itself");
    for (unsigned lane = 0; lane < warpSize; ++lane)
      agreeing |= Mask(masks.lanes[lane] == members) << lane;
    Mask group = members & agreeing & lanes;
    if (group == (members & live))
      ready |= group;
    rest &= ~group;
  }
  return ready;
}

void Warp::orderAccesses(Mask lanes, Reg<uint32_t> members) {
  meetings.resize(warpSize);
  Row now;
  std::fill_n(now.lanes, warpSize, ++cluster.clock);
  forEachLane(lanes, [&](unsigned lane) {
    blend(meetings[lane], now, lanes & readLane(rows(), members, lane));
  });
}

Stamp Warp::stamp(unsigned lane) const {
  return {cluster.clock, uint16_t(index), uint8_t(lane)};
}

bool Warp::isOrderedInWarp(unsigned lane, Stamp earlier) const {
  if (earlier.lane == lane || earlier.lane == Stamp::wholeWarp)
    return true;
  if (lane != Stamp::wholeWarp)
    return !meetings.empty() &&
           earlier.time < meetings[lane].lanes[earlier.lane];
  for (unsigned each = 0; each < warpSize; ++each)
    if (!isOrderedInWarp(each, earlier))
      return false;
  return true;
}

bool Warp::isOrderedAfter(unsigned lane, Stamp earlier) const {
  if (earlier.lane == Stamp::asynchronous)
    return cluster.mbarriers.hasSeen(*this, earlier.warp);
  const Warp &other = cluster.warps[earlier.warp];
  if (earlier.isCopy) {
    std::optional<uint32_t> completion =
        other.copies.findCompletion(earlier.lane, earlier.time);
    if (!completion)
      return false;
    earlier.time = *completion;
  }
  if (&other.block == &block && earlier.time < block.barrierTime)
    return true;
  if (&other == this && isOrderedInWarp(lane, earlier))
    return true;
  return !phases.acquired.empty() &&
         earlier.time < phases.acquired[earlier.warp];
}

std::string Warp::describeThread(unsigned lane) const {
  return concat("block ", block.position.block, " thread ",
                cluster.launch.block.position(firstThread + lane));
}

std::string Warp::describe(unsigned lane, uint32_t pc) const {
  const Instruction &instruction = kernel.instructions[pc];
  return concat("kernel ", kernel.name, ", ", describeThread(lane),
                ", PTX line ", instruction.line, " `", instruction.text, "`");
}
