// Schedules for a CPU, where exp is the cost until a row leaves the cache.

#include "Problem.h"

using namespace mlir;
using namespace mlir::softmax;

/// The steps of a block's loop. It keeps a block in the first-level cache, and
/// an accumulator within the terms that need no compensation.
static constexpr int64_t kStepsPerBlock = 32;
/// A slice of a row shorter than this does not pay for waking a thread.
static constexpr int64_t kShortestSlice = 12288;

static bool outgrowsCache(const Problem &problem) {
  return problem.trafficBytes > problem.machine.sharedCacheBytes;
}

int64_t softmax::getLongestPanelRow(const KernelProfile &profile) {
  int64_t panels = llvm::count_if(profile.buffers, [&](const auto &buffer) {
    return buffer.map.isFunctionOfDim(*profile.rowAxis);
  });
  // With no row to write, an exponential's latency is what a short row costs.
  return profile.hasOnline && !profile.writesRow
             ? std::max<int64_t>(160 / std::max<int64_t>(panels, 1), 56)
             : 56;
}

/// Four vectors a step hide the latency of the exp's polynomial. Eight make a
/// block twice as long, and halve what merging costs.
static void chooseTiles(const Problem &problem, Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  int64_t native = problem.machine.vectorBytes / profile.computeBytes;
  int64_t vectors = 4, width = vectors * native;
  // Before AVX-512, a masked tile takes twice as long as a whole one.
  bool masksAreSlow = problem.machine.vectorBytes < 64 && !problem.perElement &&
                      !profile.hasNestedLoops;
  if (schedule.fold > 1 ||
      (schedule.isAcross() && problem.contiguous && !problem.fitsPanel &&
       problem.extentAcross < (masksAreSlow ? 2 * width : native))) {
    // Masks would cost more than such a tile's arithmetic.
    width = problem.extentAcross;
  } else if (problem.perElement || !(problem.contiguous || problem.fitsPanel)) {
    vectors = 1;
    width = native;
  } else if (problem.fitsPanel) {
    // The panels then stay in the first-level cache.
    width = (profile.writesRow ? 2 : 1) * native;
  } else if (schedule.isAcross()) {
    // Each index of the row is a stream of its own, so longer pieces of it pay,
    // while the tile still fits the first-level cache.
    bool isWide = problem.extentAcross >= 16 * width;
    if (isWide && problem.length <= kStepsPerBlock &&
        problem.extentAcross % (2 * width) == 0 && !profile.hasNestedLoops)
      width *= 2;
    else if (!isWide && masksAreSlow && problem.extentAcross % width != 0 &&
             problem.length > kStepsPerBlock / 2)
      width /= 2;
    else if (problem.length > kStepsPerBlock && profile.hasOnline &&
             problem.extentAcross >= width)
      vectors *= 2;
    width = std::min(ceilPowerOfTwo(problem.extentAcross), width);
  } else if (problem.length > kStepsPerBlock * width && profile.hasOnline) {
    vectors *= 2;
  }
  if (!(schedule.isAcross() ? profile.legal.lanesAcross
                            : profile.legal.lanesAlong))
    vectors = width = 1;
  schedule.width = problem.pinned.get("width", width);
  schedule.simd =
      std::min<int64_t>(native, llvm::bit_floor<uint64_t>(schedule.width));
  int64_t unroll =
      profile.hasNestedLoops
          ? 1
          : std::max<int64_t>(
                vectors * native /
                    std::max(native, ceilPowerOfTwo(schedule.width)),
                1);
  schedule.unroll = problem.pinned.get("unroll", unroll);

  int64_t block = kStepsPerBlock * schedule.unroll *
                  (schedule.isAcross() ? 1 : schedule.width);
  if (problem.perElement)
    block = 1 << 30;
  schedule.block =
      profile.block != 0 ? profile.block : problem.pinned.get("block", block);
}

/// The fewest slices that keep nearly all threads busy to the end.
static int64_t chooseSplits(const Problem &problem, const Schedule &schedule) {
  const LegalChoices &legal = problem.profile.legal;
  if (legal.hasRounds || legal.hasLists ||
      problem.pinned.get("residency", Residency::Streaming) ==
          Residency::Registers)
    return 1;
  int64_t units = problem.rows, elements = problem.length, mostMerged = 64;
  if (schedule.isAcross()) {
    units = problem.rows * schedule.fold / problem.extentAcross *
            llvm::divideCeilSigned(problem.extentAcross, schedule.width);
    elements *= std::min(schedule.width, problem.extentAcross);
    mostMerged = kMostSerialSlices;
  }
  auto getBusyShare = [&](int64_t slices) {
    int64_t all = std::max<int64_t>(units, 1) * slices;
    return double(all) / double(llvm::alignTo(all, problem.machine.cores));
  };
  int64_t most = std::min(elements / kShortestSlice, mostMerged), best = 1;
  for (int64_t slices = 2; slices <= most && getBusyShare(best) < 0.8; ++slices)
    if (getBusyShare(slices) > getBusyShare(best))
      best = slices;
  return best;
}

/// Kept exponentials save time for as long as some cache holds them.
static void chooseResidency(const Problem &problem, Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  const PinnedFields &pinned = problem.pinned;
  int64_t lanes = schedule.isAcross() ? schedule.width : 1;
  int64_t fillsCache =
      problem.machine.sharedCacheBytes / (profile.computeBytes * lanes);
  // An output that stays in the cache can hold them in place of scratch.
  bool outputServes = profile.hasOnline && !schedule.isAcross() &&
                      !outgrowsCache(problem) &&
                      problem.elementBytes == profile.computeBytes;
  bool needsOutput = problem.length > fillsCache / 8;
  int64_t longestKept =
      needsOutput && outputServes ? fillsCache / 2 : fillsCache / 8;
  // All slices of all rows are kept at once.
  bool mayKeepSlices = profile.hasOnline && !outgrowsCache(problem);
  bool keeps = profile.reusesExponentials && profile.writesRow &&
               !problem.perElement && (schedule.splits == 1 || mayKeepSlices) &&
               problem.length <= longestKept && schedule.block >= 16;
  schedule.residency = pinned.get("residency", keeps ? Residency::Scratch
                                                     : Residency::Streaming);
  if (schedule.residency == Residency::Registers && profile.block == 0)
    schedule.block = pinned.get("block", roundToBucket(problem.length));
  else if (problem.length <= schedule.block && !problem.perElement)
    schedule.capacity = schedule.block;
  else if (problem.fitsPanel)
    schedule.capacity = getLongestPanelRow(profile);
  else if (keeps)
    schedule.capacity = longestKept;
  // A thread's first row has none to trail, and scratch is a third stream.
  bool prefersOutput = outputServes && problem.length > schedule.block &&
                       (problem.rows < 4 * problem.machine.cores ||
                        problem.length * profile.computeBytes >
                            2 * problem.machine.privateCacheBytes);
  schedule.trailing =
      pinned.get("trailing", schedule.residency == Residency::Scratch &&
                                 profile.hasOnline && !needsOutput &&
                                 !prefersOutput && !schedule.isAcross() &&
                                 schedule.splits == 1 && problem.rows > 1);
}

/// Results that will not stay in a cache need not be read into one first.
static bool bypassesCache(const Problem &problem, const Schedule &schedule) {
  if (!problem.profile.writesRow || !problem.contiguous || schedule.fold > 1)
    return false;
  // The streams of a tile across rows compete for the same few sets of it.
  int64_t share = schedule.isAcross() ? 4 : 1;
  return problem.trafficBytes > problem.machine.sharedCacheBytes / share;
}

static bool needsPrefetching(const Problem &problem, const Schedule &schedule) {
  bool isStrided = schedule.isAcross() && !problem.fitsPanel;
  // The hardware's own keeps up with one narrow stream, and with rows that are
  // only a little past the core's cache.
  if (schedule.fold > 1 ||
      (isStrided && problem.extentAcross < 2 * schedule.simd))
    return false;
  bool onlyReadsPanels = problem.fitsPanel && !problem.profile.writesRow;
  return problem.trafficBytes > (isStrided || onlyReadsPanels ? 1 : 6) *
                                    problem.machine.privateCacheBytes;
}

void softmax::chooseForCPU(const Problem &problem, Schedule &schedule) {
  const PinnedFields &pinned = problem.pinned;
  chooseTiles(problem, schedule);
  schedule.splits = pinned.get("splits", chooseSplits(problem, schedule));
  chooseResidency(problem, schedule);

  schedule.nontemporal =
      pinned.get("nontemporal", bypassesCache(problem, schedule));
  schedule.overlap = pinned.get("overlap", needsPrefetching(problem, schedule));
  if (schedule.nontemporal && schedule.block % schedule.simd == 0)
    schedule.alignment = Alignment::Peeled;
  schedule.workers = pinned.get<int64_t>("workers", 1);
  schedule.rows = pinned.get<int64_t>("rows", 1);
  schedule.cluster = pinned.get<int64_t>("cluster", 1);
}
