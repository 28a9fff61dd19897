// Schedules for products of 16-bit floats on a GPU. A group takes a tile of
// rows, 16 or 32 for each warp, through all keys or a slice of them.

#include "Problem.h"

using namespace mlir;
using namespace mlir::softmax;

/// A product alone reads its left factor once for this many values.
static constexpr int64_t kValuesOfTile = 128;
/// The warps that a multiprocessor needs to keep its share of memory busy.
static constexpr int64_t kLeastWarps = 4;

static int64_t countSharedBytes(const MatrixAxes &matrices, const Schedule &s) {
  // Either axis may be the one that is padded, and each row has a few values.
  return s.stages *
         (matrices.rightFactors * 2 * (s.block + 2) *
              (static_cast<int64_t>(llvm::alignTo(s.depth, 32)) + 2) +
          4096);
}

/// The most keys whose scores fit the registers beside a thread's sums and left
/// factors. Smaller groups take fewer, so that several share a multiprocessor.
static void chooseBlock(const Problem &problem, const MatrixAxes &matrices,
                        Schedule &s) {
  // A sum takes a register for two columns, and a left factor one for four. The
  // steps are where ptxas begins to spill.
  int64_t held = s.unroll * s.depth * (matrices.innerSums + 2) / 4;
  bool isChained = s.capacity != 0 && matrices.innerSums == 1;
  int64_t block = held > 96 ? 32 : (held > 48 ? 64 : 96) + 32 * isChained;
  int64_t most = problem.batchInvariant ? 64 : std::max(16 * s.warps, 32L);
  s.block = problem.pinned.get("block", std::min(block, most));
  s.pace = problem.pinned.get<int64_t>("pace", held > 96                 ? 8
                                               : held > 64 && !isChained ? 16
                                                                         : 0);
}

/// A slice writes its rows' sums, which should be few beside the keys it reads.
static int64_t chooseSplits(const Problem &problem, const Schedule &s,
                            int64_t units, int64_t rows) {
  if (problem.batchInvariant || problem.profile.product->depths.empty())
    return 1;
  int64_t wanted = problem.machine.cores * std::max(kLeastWarps / s.warps, 2L);
  int64_t keys = std::max<int64_t>(256, 16 * std::min(rows, s.getRowsOfTile()));
  int64_t splits = std::min(wanted / units, problem.length / keys);
  return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(splits), 1,
                             kMaxFragmentSplits);
}

/// Only tiles of two axes gain from alignment, so no other adds a variant.
static void chooseAlignedBuffers(const KernelProfile &profile,
                                 const Geometry &geometry, Schedule &s) {
  const ProductAxes &axes = *profile.product;
  AxisSet columns = axes.getVectorAxes() | AxisSet::of(axes.swept);
  s.alignment = Alignment::Whole;
  for (unsigned number = 0; number < profile.buffers.size(); ++number) {
    const KernelProfile::Buffer &buffer = profile.buffers[number];
    const Layout &layout = geometry.getLayout(number);
    int64_t unit = getAlignedElements(axes, number);
    AxisSet own = AxisSet::of(buffer.map);
    bool isAligned =
        geometry.isKnown(number) && layout.address % unit == 0 &&
        (own & (columns | AxisSet::of(*axes.query))).list().size() > 1 &&
        llvm::any_of(columns.list(), [&](unsigned axis) {
          return geometry.isContiguous(number, axis);
        });
    for (auto [dim, stride] : llvm::enumerate(layout.strides)) {
      AffineExpr index = buffer.map.getResult(dim);
      auto axis = dyn_cast<AffineDimExpr>(index);
      isAligned &= static_cast<int>(dim) == layout.unitDimension ||
                   stride % unit == 0 || isa<AffineConstantExpr>(index) ||
                   (axis && geometry.getExtent(axis.getPosition()) <= 1);
    }
    s.unaligned |= int64_t(!isAligned) << number;
  }
}

bool softmax::chooseForTensorCores(const Problem &problem,
                                   const Geometry &geometry,
                                   const ProductSizes &sizes,
                                   Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  const ProductAxes &axes = *profile.product;
  const PinnedFields &pinned = problem.pinned;
  if (!problem.machine.isGpu() || !axes.matrices || problem.perElement ||
      profile.block != 0 || sizes.group == 0)
    return false;
  const MatrixAxes &matrices = *axes.matrices;
  Schedule s = schedule;
  s.order = Order::Fragments;
  // Whether a block takes the quick way depends on all rows of a warp.
  s.quickMax = !problem.batchInvariant;
  int64_t values = axes.depths.empty() ? std::min(sizes.values, kValuesOfTile)
                                       : sizes.values;
  s.depth = static_cast<int64_t>(
      llvm::alignTo(std::max(sizes.depth, values), kMatrixSize));
  if (s.depth > kMaxFragmentDepth || problem.length > kMaxFragmentRows ||
      sizes.queries > kMaxFragmentRows / sizes.group)
    return false;

  int64_t rows = sizes.queries * sizes.group;
  auto countUnits = [&](int64_t rowsOfTile) {
    return std::max<int64_t>(problem.rows / values / rows, 1) *
           llvm::divideCeilSigned(rows, rowsOfTile);
  };
  if (rows > 64 && s.quickMax && problem.length <= matrices.mostChained)
    s.capacity = matrices.mostChained;
  // Larger tiles read the right factors less often, but must fill the chip.
  // With few queries, slices do that.
  bool mayBeLarge =
      sizes.queries <= kMatrixSize || countUnits(128) >= problem.machine.cores;
  int64_t warps = ceilPowerOfTwo(llvm::divideCeilSigned(rows, kMatrixSize));
  s.unroll = pinned.get<int64_t>("unroll", 1);
  s.warps = pinned.get("warps", std::min<int64_t>(warps, mayBeLarge ? 8 : 4));
  chooseBlock(problem, matrices, s);
  s.stages = s.warps <= 2 ? 3 : 2;
  auto fits = [&] {
    return countSharedBytes(matrices, s) <= problem.machine.sharedMemoryBytes;
  };
  if (!fits())
    s.stages = 2;
  while (!fits() && !pinned.has("block") && s.block > kMatrixSize)
    s.block -= kMatrixSize;
  s.splits = chooseSplits(problem, s, countUnits(s.getRowsOfTile()), rows);
  if (sizes.grain % kCopiedElements == 0 &&
      pinned.get("alignment", Alignment::Whole) != Alignment::None)
    chooseAlignedBuffers(profile, geometry, s);

  // Other pinned fields are meant for the lanes, unless these come with them.
  Schedule kept = s;
  pinned.applyTo(kept);
  s.splits = kept.splits;
  bool isAskedFor =
      pinned.has("warps") || pinned.has("stages") || pinned.has("pace");
  bool suitsPins = kept == s && s.block % kMatrixSize == 0 &&
                   s.block <= kMaxFragmentBlock && s.unroll <= 2 &&
                   s.splits <= kMaxFragmentSplits &&
                   (!axes.depths.empty() || pinned.empty());
  if (!isAskedFor && !(suitsPins && fits()))
    return false;
  kept.alignment = s.alignment;
  schedule = kept;
  return true;
}
