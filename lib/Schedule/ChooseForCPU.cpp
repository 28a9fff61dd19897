// Schedules for a CPU, where exp is the cost until a row leaves the cache.

#include "Problem.h"

using namespace mlir;
using namespace mlir::softmax;

/// The steps of a block's loop. It keeps a block in the first-level cache, and
/// an accumulator within the terms that need no compensation.
static constexpr int64_t kStepsPerBlock = 32;
/// A slice of a row shorter than this does not pay for waking a thread.
static constexpr int64_t kShortestSlice = 32768;

static void chooseTiles(const Problem &problem, Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  int64_t native = problem.machine.vectorBytes / profile.computeBytes;
  // Four vectors side by side hide the latency of the exp's polynomial.
  int64_t width =
      problem.contiguous && !problem.perElement ? 4 * native : native;
  if (schedule.isAcross())
    width = std::clamp<int64_t>(llvm::bit_ceil<uint64_t>(problem.extentAcross),
                                native, width);
  if (!(schedule.isAcross() ? profile.freedom.lanesAcross
                            : profile.freedom.lanesAlong))
    width = 1;
  schedule.width = problem.pinned.get("width", width);
  schedule.simd = std::min(native, schedule.width);
  bool isLong = !schedule.isAcross() && schedule.width > native &&
                problem.length > kStepsPerBlock * schedule.width &&
                !profile.hasNestedLoops;
  schedule.unroll = problem.pinned.get<int64_t>("unroll", isLong ? 2 : 1);

  int64_t block = kStepsPerBlock * schedule.unroll *
                  (schedule.isAcross() ? 1 : schedule.width);
  if (problem.perElement)
    block = 1 << 30;
  schedule.block =
      profile.block != 0 ? profile.block : problem.pinned.get("block", block);
}

static int64_t chooseSplits(const Problem &problem, const Schedule &schedule) {
  if (schedule.isAcross() || !problem.profile.freedom.splits ||
      problem.rows >= problem.machine.cores ||
      problem.pinned.get("residency", Residency::Streaming) !=
          Residency::Streaming)
    return 1;
  int64_t slices = std::min(problem.machine.cores / problem.rows,
                            problem.length / kShortestSlice);
  return std::clamp<int64_t>(slices, 1, 64);
}

void softmax::chooseForCPU(const Problem &problem, Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  const PinnedFields &pinned = problem.pinned;
  chooseTiles(problem, schedule);
  schedule.splits = pinned.get("splits", chooseSplits(problem, schedule));

  // Kept exponentials save time for as long as some cache holds them.
  int64_t lanes = schedule.isAcross() ? schedule.width : 1;
  int64_t longestKept =
      problem.machine.sharedCacheBytes / 8 / (profile.computeBytes * lanes);
  bool keeps = profile.reusesExponentials && profile.writesRow &&
               !problem.perElement && schedule.splits == 1 &&
               problem.length <= longestKept && schedule.block >= 16;
  schedule.residency = pinned.get("residency", keeps ? Residency::Scratch
                                                     : Residency::Streaming);
  if (schedule.residency == Residency::Registers && profile.block == 0)
    schedule.block = pinned.get("block", roundToBucket(problem.length));
  else if (problem.length <= schedule.block && !problem.perElement)
    schedule.capacity = schedule.block;
  else if (keeps)
    schedule.capacity = longestKept;

  schedule.nontemporal = pinned.get("nontemporal", false);
  schedule.overlap = pinned.get("overlap", false);
  if (schedule.nontemporal && schedule.block % schedule.simd == 0)
    schedule.alignment = Alignment::Peeled;
  schedule.workers = pinned.get<int64_t>("workers", 1);
  schedule.rows = pinned.get<int64_t>("rows", 1);
  schedule.cluster = pinned.get<int64_t>("cluster", 1);
}
