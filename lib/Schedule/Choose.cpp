// The part of a choice that follows from where the data lies, on any target.

#include "Problem.h"

#include <numeric>

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kVeryMany = int64_t(1) << 24;

int64_t softmax::roundToBucket(int64_t size) {
  int64_t power = ceilPowerOfTwo(size);
  return power >= 4 && size <= power / 4 * 3 ? power / 4 * 3 : power;
}

Layout Layout::dense(ArrayRef<int64_t> sizes) {
  Layout layout;
  layout.strides.resize(sizes.size());
  int64_t stride = 1;
  for (size_t dim = sizes.size(); dim-- > 0; stride *= sizes[dim])
    layout.strides[dim] = stride;
  layout.unitDimension = static_cast<int>(sizes.size()) - 1;
  return layout;
}

/// Tiles lie where most bytes are contiguous: along the row if that is as good.
static int64_t chooseAcross(const KernelProfile &profile,
                            const Geometry &geometry, bool batchInvariant) {
  int64_t across = -1;
  if (!profile.legal.lanesAcross)
    return across;
  if (batchInvariant) {
    // Strides may differ between calls, but the order of the indices cannot.
    ArrayRef<AffineExpr> indices = profile.buffers.front().map.getResults();
    auto last =
        indices.empty() ? nullptr : dyn_cast<AffineDimExpr>(indices.back());
    return last && profile.batchAxes.contains(last.getPosition()) &&
                   (geometry.getMerged() >> last.getPosition() & 1) == 0
               ? last.getPosition()
               : across;
  }
  int64_t most = geometry.countContiguousBytes(*profile.rowAxis);
  for (unsigned axis : profile.batchAxes.list()) {
    int64_t bytes = geometry.countContiguousBytes(axis);
    // A few long rows are better split than laid side by side.
    bool isFewLongRows = geometry.getExtent(axis) < 4 &&
                         geometry.getExtent(*profile.rowAxis) > 64;
    if (bytes > most && geometry.getExtent(axis) > 1 && !isFewLongRows) {
      most = bytes;
      across = axis;
    }
  }
  return across;
}

/// The innermost batch axis, if a CPU should lay many short rows side by side
/// although each is contiguous.
static std::optional<unsigned> findPanelAxis(const KernelProfile &profile,
                                             const Geometry &geometry,
                                             const Machine &machine) {
  if (machine.isGpu() || !profile.reduces || profile.hasNestedLoops ||
      !profile.legal.lanesAcross || !profile.legal.peeling ||
      geometry.getExtent(*profile.rowAxis) > getLongestPanelRow(profile) ||
      geometry.countContiguousBytes(*profile.rowAxis) == 0)
    return std::nullopt;
  const auto *output = llvm::find_if(
      profile.buffers, [](const auto &buffer) { return buffer.isOutput; });
  for (AffineExpr index : llvm::reverse(output->map.getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index);
        axis && profile.batchAxes.contains(axis.getPosition()) &&
        geometry.getExtent(axis.getPosition()) >= 32)
      return axis.getPosition();
  return std::nullopt;
}

/// An axis of so few rows that they would leave a CPU's lanes idle, and how
/// many indices of the row fill those.
static std::optional<std::pair<unsigned, int64_t>>
findFold(const KernelProfile &profile, const Geometry &geometry,
         const Machine &machine, const PinnedFields &pinned) {
  if (machine.isGpu() || !profile.reduces || !pinned.empty())
    return std::nullopt;
  int64_t native = machine.vectorBytes / profile.computeBytes;
  for (unsigned axis : profile.legal.folds.list()) {
    int64_t rows = geometry.getExtent(axis);
    int64_t length = geometry.getExtent(*profile.rowAxis);
    // Whole vectors, unless combining their parts would outweigh a short row.
    int64_t fold = native / std::gcd(rows, native);
    if (length < 12 * fold)
      fold = native / ceilPowerOfTwo(rows);
    if (rows > 1 && rows < 2 * native && fold > 1 && rows * fold < 8 * native &&
        length >= 2 * fold && geometry.countContiguousBytes(axis) > 0 &&
        geometry.interleaves(*profile.rowAxis, axis))
      return {{axis, fold}};
  }
  return std::nullopt;
}

static Problem makeProblem(const KernelProfile &profile, const Machine &machine,
                           const Preferences &preferences) {
  Problem problem{profile, machine, preferences.pinned};
  problem.perElement =
      profile.hasOnline && !preferences.blocked && profile.block == 0;
  problem.batchInvariant = preferences.batchInvariant;
  problem.elementBytes = profile.computeBytes;
  for (const KernelProfile::Buffer &buffer : profile.buffers)
    if (isa<FloatType>(buffer.element) &&
        buffer.map.isFunctionOfDim(*profile.rowAxis))
      problem.elementBytes =
          std::min(problem.elementBytes, getByteSize(buffer.element));
  return problem;
}

static ProductSizes measureProduct(const ProductAxes &axes,
                                   const Geometry &geometry,
                                   const CallShape &call) {
  auto getSize = [&](std::optional<unsigned> axis) {
    return axis ? std::max<int64_t>(geometry.getExtent(*axis), 1) : 1;
  };
  int64_t group =
      axes.groupDivisor
          ? std::clamp<int64_t>(call.divisors[*axes.groupDivisor], 1, 1 << 16)
          : 1;
  ProductSizes sizes{1, getSize(axes.value), getSize(axes.query),
                     group * geometry.count(axes.sharing)};
  for (unsigned axis : axes.depths.list())
    sizes.depth = std::max(sizes.depth, getSize(axis));
  for (unsigned axis : axes.getVectorAxes().list())
    sizes.grain = std::gcd(sizes.grain, getSize(axis));
  if (axes.matrices) {
    int64_t heads = getSize(axes.matrices->group);
    std::optional<unsigned> divisor = axes.matrices->divisor;
    sizes.group = divisor ? call.divisors[*divisor] : heads;
    if (sizes.group <= 0 || heads % sizes.group != 0)
      sizes.group = 0;
  }
  return sizes;
}

static void chooseForTarget(const Problem &problem, Schedule &schedule) {
  (problem.machine.isGpu() ? chooseForGPU : chooseForCPU)(problem, schedule);
}

/// What every choice for a machine starts from.
static Schedule startSchedule(const KernelProfile &profile,
                              const Machine &machine,
                              const Preferences &preferences) {
  Schedule schedule;
  schedule.blocked = preferences.blocked && profile.hasOnline;
  if (machine.isGpu()) {
    schedule.occupancy = preferences.pinned.get<int64_t>("occupancy", 0);
  } else {
    schedule.order = Order::Contiguous;
    schedule.quickMax = schedule.skip = profile.hasOnline;
  }
  return schedule;
}

/// For tiles that lie along `along`.
static Problem measure(const KernelProfile &profile, const Geometry &geometry,
                       const Machine &machine, const Preferences &preferences,
                       unsigned along, int64_t fold) {
  Problem problem = makeProblem(profile, machine, preferences);
  problem.length = std::max<int64_t>(
      llvm::divideCeilSigned(geometry.getExtent(*profile.rowAxis), fold), 1);
  problem.rows = problem.extentAcross = kVeryMany;
  if (preferences.batchInvariant)
    return problem;
  problem.rows = std::max<int64_t>(geometry.count(profile.batchAxes), 1);
  problem.extentAcross = std::max<int64_t>(geometry.getExtent(along) * fold, 1);
  problem.contiguous = geometry.countContiguousBytes(along) > 0;
  for (unsigned buffer = 0; buffer < profile.buffers.size(); ++buffer)
    problem.trafficBytes += geometry.countBytes(buffer);
  return problem;
}

static std::optional<Schedule> chooseWithDepth(const KernelProfile &profile,
                                               const CallShape &call,
                                               const Machine &machine,
                                               const Preferences &preferences) {
  const ProductAxes &axes = *profile.product;
  Geometry geometry(profile, call, /*mergesRows=*/!preferences.batchInvariant);
  if (geometry.count(axes.getVectorAxes() | axes.indexed) == 0)
    return std::nullopt;
  Schedule schedule = startSchedule(profile, machine, preferences);
  schedule.merged = geometry.getMerged();
  schedule.skip = profile.hasOnline || !axes.depths.empty();
  Problem problem = measure(profile, geometry, machine, preferences,
                            axes.value.value_or(axes.swept), /*fold=*/1);
  ProductSizes sizes = measureProduct(axes, geometry, call);
  if (chooseForTensorCores(problem, geometry, sizes, schedule))
    return schedule;
  if (!chooseForProduct(problem, sizes, schedule))
    return std::nullopt;
  chooseAlignmentForDepth(profile, geometry, schedule);
  return schedule;
}

Schedule softmax::chooseSchedule(const KernelProfile &profile,
                                 const CallShape &call, const Machine &machine,
                                 const Preferences &preferences) {
  Schedule schedule = startSchedule(profile, machine, preferences);
  if (!profile.rowAxis)
    return schedule;
  if (profile.product)
    if (std::optional<Schedule> chosen =
            chooseWithDepth(profile.asProduct(), call, machine, preferences))
      return *chosen;

  Geometry geometry(profile, call, /*mergesRows=*/!preferences.batchInvariant);
  schedule.merged = geometry.getMerged();
  int64_t across = chooseAcross(profile, geometry, preferences.batchInvariant);
  if (auto fold = findFold(profile, geometry, machine, preferences.pinned);
      fold && !preferences.batchInvariant)
    std::tie(across, schedule.fold) = *fold;
  std::optional<unsigned> panelAxis;
  // A panel holds whole rows.
  if (across < 0 && !preferences.batchInvariant &&
      preferences.pinned.get<int64_t>("splits", 1) == 1)
    panelAxis = findPanelAxis(profile, geometry, machine);
  if (panelAxis)
    across = *panelAxis;
  schedule.across = preferences.pinned.get("across", across);
  // The verifier explains what is wrong with a pinned axis.
  if (schedule.across >= static_cast<int64_t>(call.extents.size()))
    return schedule;

  Problem problem = measure(
      profile, geometry, machine, preferences,
      schedule.isAcross() ? schedule.across : *profile.rowAxis, schedule.fold);
  problem.fitsPanel = panelAxis && *panelAxis == schedule.across;
  chooseForTarget(problem, schedule);
  chooseAlignment(problem, geometry, schedule);
  return schedule;
}

Schedule softmax::chooseFallback(const KernelProfile &profile,
                                 const Machine &machine,
                                 const Preferences &preferences) {
  Schedule schedule = startSchedule(profile, machine, preferences);
  if (!profile.rowAxis)
    return schedule;
  Preferences streaming = preferences;
  streaming.pinned = cantFail(
      PinnedFields::parse("residency = streaming, cluster = 1, splits = 1"));
  Problem problem = makeProblem(profile, machine, streaming);
  problem.rows = kVeryMany;
  problem.length = 8192;
  chooseForTarget(problem, schedule);
  schedule.capacity = 0;
  schedule.alignment = Alignment::None;
  return schedule;
}
