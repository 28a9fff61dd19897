// Schedules for a sweep that sums products. With several queries a CPU takes
// them in register tiles. With one, any machine is bound by memory: lanes lie
// along the depth, and the keys are split.

#include "Problem.h"

using namespace mlir;
using namespace mlir::softmax;

/// With fewer queries than this, most lanes of a tile would be idle.
static constexpr int64_t kFewestTiledQueries = 4;
/// With this many, the last tile's idle rows hardly matter.
static constexpr int64_t kManyQueries = 72;
/// With about 256, packing the keys costs 2%. A product over the queries skips
/// only what is hidden from them all, so it takes fewer.
static constexpr int64_t kQueriesPerTile = 44 * kProductRows,
                         kSummedQueries = 32 * kProductRows;
/// With this many, a product's operands fit the cache.
static constexpr int64_t kKeysPerBlock = 16 * kProductRows;
/// With this many, packing the other factor for each tile costs little.
static constexpr int64_t kValuesPerTile = 256;
/// A slice with fewer keys than this spends its time on merging.
static constexpr int64_t kFewestKeysInSlice = 256;

static int64_t roundUp(int64_t size, int64_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// Its rows of accumulators must leave room for the operands.
static int64_t countTileVectors(const Machine &machine) {
  return machine.isX86() && machine.vectorBytes < 64 ? 2 : 4;
}

static void chooseTilesAcross(const Problem &problem, const ProductSizes &sizes,
                              Schedule &s) {
  const Machine &machine = problem.machine;
  s.across = *problem.profile.product->query;
  s.simd = machine.vectorBytes / problem.profile.computeBytes;
  int64_t vectors = countTileVectors(machine);
  int64_t queries = std::max(ceilPowerOfTwo(sizes.queries), s.simd);
  // Each tile of values would repeat the inner sums, if there are any.
  bool hasDepth = !problem.profile.product->depths.empty();
  int64_t values =
      hasDepth ? sizes.values : std::min(sizes.values, kValuesPerTile);
  // Wider tiles share the packing of keys, as long as all threads still get
  // one.
  bool isAlone = !problem.profile.hasOnline && !hasDepth;
  int64_t width = isAlone ? kValuesPerTile : 128;
  while (width > vectors * s.simd &&
         problem.rows / values / width < 4 * machine.cores)
    width /= 2;
  s.width = problem.pinned.get("width", std::min(width, queries));
  s.simd = std::min(s.simd, s.width);
  s.unroll = problem.pinned.get("unroll", std::min(vectors, s.width / s.simd));
  s.quickMax = false;
  s.depth = roundUp(roundToBucket(std::max(sizes.depth, values)), s.simd);
  // A product alone keeps no scores, so its packed factor may take a quarter of
  // a core's cache.
  int64_t keys = isAlone ? std::clamp<int64_t>(machine.privateCacheBytes / 4 /
                                                   kValuesPerTile /
                                                   problem.profile.computeBytes,
                                               64, 256)
                         : kKeysPerBlock;
  s.block = problem.profile.block != 0 ? problem.profile.block
                                       : problem.pinned.get("block", keys);
  // So few blocks need no compensation.
  if (!problem.profile.hasOnline && problem.length <= kMostPlainTerms * s.block)
    s.capacity = kMostPlainTerms * s.block;
}

/// The rows of a register tile that leave the fewest idle, where a tile with
/// fewer rows loads more for each multiply-add.
static int64_t chooseRowsOfTile(int64_t queries) {
  // A strip costs about a quarter of a row beyond its rows.
  auto getCost = [&](int64_t rows) {
    return llvm::divideCeilSigned(queries, rows) * (4 * rows + 1);
  };
  int64_t best = kProductRows;
  for (int64_t rows = best - 1; rows > 0; --rows)
    if (queries < kManyQueries && getCost(rows) < getCost(best))
      best = rows;
  return best;
}

/// A short block wastes less where a mask's edge crosses it, and a long one
/// less on merging.
static int64_t chooseKeysOfBlock(const Problem &problem) {
  if (!problem.profile.product->mayHaveMask)
    return 256;
  return problem.length <= 768 ? 64 : problem.length <= 8192 ? 128 : 256;
}

/// Wider tiles of queries share the packing of keys, as long as all threads get
/// some. Each is a multiple of the rows of a register tile.
static int64_t chooseQueriesOfTile(const Problem &problem,
                                   const ProductSizes &sizes, int64_t rows) {
  const ProductAxes &axes = *problem.profile.product;
  if (sizes.queries <= kMostUnpackedStrips * rows)
    return kMostUnpackedStrips * rows;
  int64_t queries = axes.additions.empty() ? kQueriesPerTile : kSummedQueries;
  while (queries > kManyQueries && problem.machine.cores > 1 &&
         !axes.serial.contains(*axes.query) &&
         problem.rows / sizes.values / queries < 4 * problem.machine.cores)
    queries /= 2;
  return queries;
}

/// Lanes lie along the keys and then along the values, so none is idle however
/// few the queries are, and a mask is read as it lies.
static void chooseTilesAlong(const Problem &problem, const ProductSizes &sizes,
                             Schedule &s) {
  const Machine &machine = problem.machine;
  const KernelProfile &profile = problem.profile;
  const PinnedFields &pinned = problem.pinned;
  s.simd = machine.vectorBytes / profile.computeBytes;
  s.width = pinned.get("width", countTileVectors(machine) * s.simd);
  s.simd = std::gcd(s.simd, s.width);
  s.unroll = pinned.get("unroll", chooseRowsOfTile(sizes.queries));
  s.depth = roundUp(roundToBucket(std::max(sizes.depth, sizes.values)), s.simd);
  s.bundle =
      pinned.get("bundle", chooseQueriesOfTile(problem, sizes, s.unroll));
  s.block = profile.block != 0
                ? profile.block
                : pinned.get("block", chooseKeysOfBlock(problem));
  s.pairs = pinned.get("pairs", machine.gainsFromPairs &&
                                    profile.product->multipliesBF16);
  if (sizes.grain % countValueLanes(s) == 0) {
    s.alignment = Alignment::Whole;
    s.unaligned = (int64_t(1) << profile.buffers.size()) - 1;
  }
  // So few blocks need no compensation.
  if (!profile.hasOnline && problem.length <= kMostPlainTerms * s.block)
    s.capacity = kMostPlainTerms * s.block;
}

static int64_t chooseSplits(const Problem &problem, int64_t queries,
                            int64_t wanted, int64_t most) {
  if (problem.batchInvariant || queries == 0)
    return 1;
  int64_t splits = std::min((wanted + queries - 1) / queries,
                            problem.length / kFewestKeysInSlice);
  return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(splits), 1, most);
}

/// The largest that divides the rows evenly. A pinned one is a limit too, as a
/// tuned entry serves other counts of heads.
static int64_t chooseBundle(const Problem &problem, const ProductSizes &sizes,
                            int64_t most) {
  if (problem.batchInvariant || sizes.values > kMaxWidth)
    return 1;
  int64_t bundle = std::min(problem.pinned.get("bundle", most), kMaxBundle);
  while (sizes.sharers % bundle != 0 ||
         problem.rows / sizes.values % bundle != 0)
    --bundle;
  return bundle;
}

static void chooseLanesForCPU(const Problem &problem, const ProductSizes &sizes,
                              Schedule &s) {
  s.simd = problem.machine.vectorBytes / problem.profile.computeBytes;
  s.width = std::min(roundUp(sizes.values, s.simd), kMaxWidth);
  s.depth = roundUp(sizes.depth, s.simd);
  s.block = problem.perElement ? 1 << 30 : 32;
  s.bundle = chooseBundle(problem, sizes, 8);
  s.splits = chooseSplits(problem, problem.rows / sizes.values / s.bundle,
                          problem.machine.cores, 16);
  s.overlap = true;
}

/// The workers of a key share one warp, and each takes 16 bytes of it or more.
static void chooseLanesForGPU(const Problem &problem, const ProductSizes &sizes,
                              Schedule &s) {
  int64_t longest = ceilPowerOfTwo(std::max(sizes.depth, sizes.values));
  s.width = s.depth = std::max(16 / problem.elementBytes, longest / 32);
  s.rows = std::max<int64_t>(longest / s.width, 1);
  s.workers = problem.pinned.get("workers", std::max<int64_t>(128 / s.rows, 1));
  s.block = 4;
  // Each row of a bundle has its own accumulators in a thread's registers.
  s.bundle = chooseBundle(
      problem, sizes,
      std::max<int64_t>(128 / (s.width * problem.profile.computeBytes), 1));
  // A multiprocessor holds that many times fewer blocks, so they need no more
  // slices.
  s.splits = chooseSplits(problem, problem.rows / sizes.values,
                          8 * problem.machine.cores,
                          std::min<int64_t>(16 * s.workers, 512));
}

/// A product alone can run as rows too, and pinned fields may be meant so.
static bool keepsPins(const Problem &problem, const Schedule &tiles) {
  Schedule pinned = tiles;
  problem.pinned.applyTo(pinned);
  return pinned == tiles && tiles.block <= kMaxTiledBlock && tiles.unroll > 0 &&
         tiles.width % (tiles.simd * tiles.unroll) == 0 &&
         !problem.batchInvariant;
}

/// Pinned sizes of tiles are meant for tiles across an axis, and an `across` of
/// -1 for plain rows, unless it comes with a bundle.
static bool pinsAllowTilesAlong(const PinnedFields &pinned) {
  if (pinned.has("across"))
    return pinned.get<int64_t>("across", 0) < 0 &&
           pinned.get<int64_t>("bundle", 1) > 1;
  return !pinned.has("width") && !pinned.has("unroll") &&
         !pinned.has("bundle") && pinned.get<int64_t>("splits", 1) == 1;
}

static bool prefersTilesForFewQueries(const Problem &problem,
                                      const ProductSizes &sizes) {
  const ProductAxes &axes = *problem.profile.product;
  // The backward pass is tiled, and must round each score as its max saw it.
  if (!axes.hasVectorRows() || axes.savesMax || problem.pinned.has("across"))
    return true;
  // Lanes along the depth read keys and values side by side, which is faster
  // from memory but not from a cache.
  return sizes.queries > 1 && !problem.batchInvariant &&
         problem.trafficBytes <= problem.machine.sharedCacheBytes / 2;
}

bool softmax::chooseForProduct(const Problem &problem,
                               const ProductSizes &sizes, Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  const ProductAxes &axes = *profile.product;
  bool isGpu = problem.machine.isGpu(), isAlone = axes.depths.empty();
  bool mayTile =
      !isGpu && axes.query && !problem.perElement &&
      profile.block <= kMaxTiledBlock &&
      (isAlone || std::max(sizes.depth, sizes.values) <= kMaxTiledDepth);
  bool wantsTiles = mayTile && sizes.queries >= kFewestTiledQueries &&
                    !problem.batchInvariant;
  if (mayTile && !isAlone && pinsAllowTilesAlong(problem.pinned) &&
      (wantsTiles || prefersTilesForFewQueries(problem, sizes))) {
    chooseTilesAlong(problem, sizes, schedule);
    return true;
  }
  if (!axes.value || !axes.additions.empty())
    return false;
  int64_t across = problem.pinned.get<int64_t>(
      "across", wantsTiles ? *axes.query : *axes.value);
  if (mayTile && across == *axes.query) {
    chooseTilesAcross(problem, sizes, schedule);
    return !isAlone || (sizes.values >= kFewestTiledQueries &&
                        keepsPins(problem, schedule));
  }
  if (!axes.hasVectorRows() || across != *axes.value ||
      sizes.depth > kMaxWidth ||
      (isGpu &&
       (sizes.values > kMaxWidth || profile.block > kMostUnrolledTiles)))
    return false;
  schedule.across = across;
  (isGpu ? chooseLanesForGPU : chooseLanesForCPU)(problem, sizes, schedule);
  schedule.block = profile.block != 0
                       ? profile.block
                       : problem.pinned.get("block", schedule.block);
  schedule.splits = problem.pinned.get("splits", schedule.splits);
  return true;
}
