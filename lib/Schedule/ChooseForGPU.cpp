// Schedules for a GPU, where memory is the cost: keep each row on the chip, so
// that it is read once, and spread few rows over many multiprocessors.

#include "Problem.h"
#include "softmax/Schedule/RowTiling.h"

#include <numeric>

using namespace mlir;
using namespace mlir::softmax;

/// Blocks of short rows are filled up to this many threads.
static constexpr int64_t kFewestThreads = 128;
/// Beyond this, two blocks of resident rows no longer share a multiprocessor,
/// and so cannot overlap one's loads with the other's stores.
static constexpr int64_t kUsualThreads = 256;
static constexpr int64_t kMostThreads = 512;
/// Unless the row is in registers.
static constexpr int64_t kTilesPerBlock = 4;
/// A streaming block has few bytes in flight, so a multiprocessor needs
/// several.
static constexpr int64_t kStreamsPerCore = 4;
/// The longest row that the largest cluster holds at the usual block size.
static constexpr int64_t kLongestInCluster = 262144;
/// A block with less of a row than this spends its time on barriers.
static constexpr int64_t kShortestBlockSlice = 2048;
static constexpr int64_t kMostSplits = 512;

static int64_t ceilDiv(int64_t lhs, int64_t rhs) {
  return (lhs + rhs - 1) / rhs;
}

/// A tile past the row's end costs registers and instructions like any other,
/// so these buckets are finer than the usual: three significant bits.
static int64_t roundTiles(int64_t tiles) {
  int64_t step = std::max<int64_t>(ceilPowerOfTwo(tiles) / 8, 1);
  return ceilDiv(tiles, step) * step;
}

namespace {
class Chooser {
public:
  Chooser(const Problem &problem, Schedule &schedule)
      : problem(problem), profile(problem.profile), machine(problem.machine),
        pinned(problem.pinned), s(schedule),
        largestCluster(machine.largestCluster) {
    // All inputs are in flight at once, so they share the registers.
    auto inputs = llvm::count_if(profile.buffers, [&](const auto &buffer) {
      return !buffer.isOutput && buffer.map.isFunctionOfDim(*profile.rowAxis);
    });
    mostValues = 256 / profile.computeBytes / (inputs > 1 ? 2 : 1);
  }

  void chooseAlong();
  void chooseAcross();

private:
  int64_t chooseWidth(bool hasLanes) const;
  int64_t chooseWorkers(int64_t length, int64_t rows) const;
  int64_t countStreams() const;
  int64_t chooseCluster(int64_t needed) const;
  bool maySplitAcross() const;
  void splitAcross();

  Residency chooseResidency() const;
  int64_t getScratchCapacity(int64_t cluster) const;
  bool hasFewRows(int64_t blocksPerRow = 1) const {
    return problem.rows * blocksPerRow < machine.cores;
  }
  /// Whether a later sweep wants the row again.
  bool revisitsRow() const {
    return profile.sweeps > 1 && !profile.hasNestedLoops;
  }

  const Problem &problem;
  const KernelProfile &profile;
  const Machine &machine;
  const PinnedFields &pinned;
  Schedule &s;
  int64_t largestCluster;
  /// The values of a row that one thread keeps in registers.
  int64_t mostValues;
};
} // namespace

int64_t Chooser::chooseWidth(bool hasLanes) const {
  int64_t width =
      hasLanes && problem.contiguous ? 16 / problem.elementBytes : 1;
  if (!s.isAcross())
    for (int64_t block : {profile.block, pinned.get<int64_t>("block", 0)})
      width = std::gcd(width, block);
  return pinned.get("width", width);
}

/// Short rows get two tiles a thread, and longer ones all that fits, over which
/// the cost of combining is spread. With too few rows to fill the chip, latency
/// is the cost, so each thread takes less.
int64_t Chooser::chooseWorkers(int64_t length, int64_t rows) const {
  int64_t thin =
      std::min(ceilPowerOfTwo(ceilDiv(length, 2 * s.width)), kUsualThreads);
  int64_t thick = ceilPowerOfTwo(ceilDiv(length, mostValues));
  int64_t workers = std::min(std::max(thick, kWarp), thin);
  while (workers < thin && rows * workers < machine.cores * kUsualThreads)
    workers *= 2;
  return workers;
}

int64_t Chooser::chooseCluster(int64_t needed) const {
  int64_t cluster = std::min(ceilPowerOfTwo(needed), largestCluster);
  while (cluster < largestCluster && hasFewRows(cluster) &&
         problem.length >= 2 * cluster * kShortestBlockSlice)
    cluster *= 2;
  return cluster;
}

/// The blocks that should share a streaming row, for the chip to be full.
int64_t Chooser::countStreams() const {
  int64_t wanted =
      std::min(ceilDiv(kStreamsPerCore * machine.cores, problem.rows),
               problem.length / kShortestBlockSlice);
  int64_t most = profile.legal.hasLists ? pinned.get("workers", kUsualThreads)
                                        : kMostSplits;
  return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(wanted), 1, most);
}

/// Under the schedule that a row in scratch would get.
int64_t Chooser::getScratchCapacity(int64_t cluster) const {
  Schedule kept;
  kept.width = s.width;
  kept.block = kTilesPerBlock * s.width;
  kept.workers = kMostThreads;
  kept.cluster = cluster;
  return softmax::getScratchCapacity(kept, profile.computeBytes, machine);
}

Residency Chooser::chooseResidency() const {
  int64_t cluster = pinned.get("cluster", largestCluster);
  // Each round reads the row again, from the cache.
  if (pinned.get<int64_t>("splits", 1) > 1 || profile.hasNestedLoops ||
      profile.legal.hasRounds)
    return Residency::Streaming;
  if (!revisitsRow())
    return problem.length <= kUsualThreads * mostValues / 2 &&
                   profile.block == 0
               ? Residency::Registers
               : Residency::Streaming;
  // One block or cluster for each of a few rows would leave the chip idle.
  int64_t longestAlone = kLongestInCluster / 16 * largestCluster;
  if (problem.length > longestAlone && hasFewRows(2 * cluster) &&
      !profile.legal.hasRounds && !pinned.has("cluster") &&
      !pinned.has("splits"))
    return Residency::Streaming;
  int64_t values =
      profile.block != 0 ? std::min(profile.block, mostValues) : mostValues;
  if (problem.length <=
          cluster * pinned.get("workers", kMostThreads) * values &&
      profile.block <= mostValues)
    return Residency::Registers;
  if (profile.hasRowMax && profile.block == 0 && !problem.perElement &&
      problem.length <= getScratchCapacity(cluster))
    return Residency::Scratch;
  return Residency::Streaming;
}

void Chooser::chooseAlong() {
  s.width = chooseWidth(profile.legal.lanesAlong);
  s.residency = pinned.get("residency", chooseResidency());
  int64_t length = problem.length;
  int64_t values =
      profile.block != 0 ? profile.block : pinned.get("block", mostValues);

  int64_t cluster = 1;
  if (s.residency == Residency::Registers)
    cluster = chooseCluster(
        ceilDiv(length, pinned.get("workers", kUsualThreads) * values));
  else if (s.residency == Residency::Scratch)
    cluster = chooseCluster(
        ceilDiv(length, std::max<int64_t>(getScratchCapacity(1), 1)));
  else if (!pinned.has("splits") && profile.reduces &&
           (length <= kLongestInCluster || countStreams() <= largestCluster ||
            profile.legal.hasRounds))
    cluster = std::min(countStreams(), largestCluster);
  bool mayCluster = pinned.get<int64_t>("rows", 1) == 1 &&
                    (s.residency != Residency::Streaming ||
                     pinned.get("workers", kWarp) >= kWarp);
  s.cluster = pinned.get("cluster", mayCluster ? cluster : 1);
  bool maySplit = s.residency == Residency::Streaming && s.cluster == 1 &&
                  !profile.legal.hasRounds;
  s.splits = pinned.get("splits", maySplit ? countStreams() : 1);

  int64_t share = ceilDiv(length, s.cluster * s.splits);
  int64_t workers = chooseWorkers(share, problem.rows * s.cluster * s.splits);
  if (s.residency == Residency::Registers)
    workers = std::max(
        workers,
        std::min<int64_t>(ceilPowerOfTwo(ceilDiv(share, values)), 1024));
  if (s.residency == Residency::Scratch)
    workers = kMostThreads;
  if (profile.legal.hasLists)
    workers = std::max(workers, ceilPowerOfTwo(s.splits));
  // Rows that meet at a barrier or a shuffle would have to take the same
  // rounds.
  bool hasRounds = profile.legal.hasRounds;
  s.workers = pinned.get(
      "workers", std::max(workers, s.cluster > 1 || hasRounds ? kWarp : 1));
  bool isAlone = s.cluster > 1 || (hasRounds && s.workers > kWarp);
  s.rows = pinned.get(
      "rows", isAlone ? 1 : std::max<int64_t>(kFewestThreads / s.workers, 1));

  int64_t tiles = profile.hasNestedLoops || hasRounds ? 1 : kTilesPerBlock;
  if (s.residency == Residency::Registers)
    tiles = roundTiles(ceilDiv(share, s.workers * s.width));
  s.block =
      profile.block != 0 ? profile.block : pinned.get("block", tiles * s.width);
  if (s.residency == Residency::Scratch && pinned.empty())
    s.capacity = getScratchCapacity(s.cluster);
}

bool Chooser::maySplitAcross() const {
  return !profile.legal.hasRounds && !profile.legal.hasLists &&
         !profile.hasNestedLoops &&
         pinned.get("residency", Residency::Streaming) ==
             Residency::Streaming &&
         pinned.get<int64_t>("cluster", 1) == 1 &&
         pinned.get<int64_t>("splits", problem.length / kShortestBlockSlice) >
             1;
}

/// For too few tiles to fill the chip. A block takes no more than there are.
void Chooser::splitAcross() {
  int64_t tiles = ceilDiv(problem.rows, s.width);
  if (ceilDiv(tiles, s.rows) >= machine.cores)
    return;
  if (!pinned.has("rows") && !pinned.has("workers") && profile.reduces) {
    s.rows = std::min(s.rows, ceilPowerOfTwo(tiles));
    s.workers = kUsualThreads / s.rows;
  }
  int64_t wanted = std::min(
      {ceilDiv(kStreamsPerCore * machine.cores, ceilDiv(tiles, s.rows)),
       problem.length * s.rows * s.width / kShortestBlockSlice,
       kMostSerialSlices * s.workers, kMostSplits});
  s.splits = pinned.get<int64_t>(
      "splits", llvm::bit_floor<uint64_t>(std::max<int64_t>(wanted, 1)));
}

/// A warp covers neighbouring rows, and more warps share those rows' length.
void Chooser::chooseAcross() {
  int64_t width = chooseWidth(profile.legal.lanesAcross);
  // Tiles must be whole, and narrow ones make more of them for a small problem.
  while (width > 1 && (problem.extentAcross % width != 0 ||
                       (problem.rows / width < kWarp * machine.cores / 8 &&
                        !maySplitAcross())))
    width /= 2;
  s.width = pinned.get("width", problem.batchInvariant ? 1 : width);

  int64_t most = profile.block != 0
                     ? profile.block
                     : std::max<int64_t>(mostValues * 5 / 4 / s.width, 1);
  int64_t workers = ceilPowerOfTwo(ceilDiv(problem.length, most));
  int64_t rowTiles = ceilDiv(problem.rows, s.width);
  while (rowTiles * workers < machine.cores * kUsualThreads &&
         workers * 4 < problem.length)
    workers *= 2;
  s.workers =
      pinned.get("workers", profile.reduces ? std::min(workers, kWarp) : 1);
  s.rows = pinned.get(
      "rows",
      std::max<int64_t>(
          (s.workers <= 4 ? kFewestThreads : kUsualThreads) / s.workers, 1));
  s.cluster = pinned.get<int64_t>("cluster", 1);
  s.splits = pinned.get<int64_t>("splits", 1);
  if (maySplitAcross())
    splitAcross();

  int64_t share = ceilDiv(problem.length, s.getWorkersPerRow());
  bool fits = share <= most && most * s.width <= 2 * mostValues &&
              s.splits == 1 && !profile.hasNestedLoops;
  s.residency = pinned.get("residency",
                           fits ? Residency::Registers : Residency::Streaming);
  int64_t block = profile.hasNestedLoops ? 1 : 8;
  // Two blocks of threads then share a multiprocessor.
  if (s.splits > 1)
    block = std::clamp<int64_t>(mostValues / 2 / s.width, 1, block);
  if (s.residency == Residency::Registers)
    block = std::max(share, std::min(roundToBucket(share), most));
  s.block = profile.block != 0 ? profile.block : pinned.get("block", block);
}

void softmax::chooseForGPU(const Problem &problem, Schedule &schedule) {
  Chooser chooser(problem, schedule);
  if (schedule.isAcross())
    chooser.chooseAcross();
  else
    chooser.chooseAlong();
  schedule.alignment = Alignment::Peeled;
}
