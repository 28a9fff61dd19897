// The part of a choice that follows from where the data lies, on any target.

#include "Problem.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kVeryMany = int64_t(1) << 24;
static constexpr int64_t kShortestPeeledStream = 8192;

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

namespace {
/// A call seen by axes, after merging those that can be.
class Geometry {
public:
  Geometry(const KernelProfile &profile, const CallShape &call, bool mergesRows)
      : profile(profile), call(call), extents(call.extents) {
    for (auto [outer, inner] : profile.mergeable)
      if ((mergesRows || inner != profile.rowAxis) &&
          stridesAgree(outer, inner, call.extents[inner])) {
        merged |= 1 << outer;
        extents[inner] *= std::exchange(extents[outer], 1);
      }
  }

  int64_t getMerged() const { return merged; }
  int64_t getExtent(unsigned axis) const { return extents[axis]; }

  /// Saturates, since axes that no one buffer spans can exceed any limit.
  int64_t count(AxisSet axes) const {
    uint64_t elements = 1;
    for (unsigned axis : axes.list())
      elements = llvm::SaturatingMultiply<uint64_t>(elements, extents[axis]);
    return static_cast<int64_t>(std::min(elements, uint64_t(1) << 44));
  }

  int64_t countBytes(unsigned buffer) const {
    return count(AxisSet::of(profile.buffers[buffer].map)) *
           getByteSize(profile.buffers[buffer].element);
  }

  bool isContiguous(unsigned buffer, unsigned axis) const {
    int unit = call.layouts[buffer].unitDimension;
    AffineMap map = profile.buffers[buffer].map;
    return unit >= 0 &&
           map.getResult(unit) == getAffineDimExpr(axis, map.getContext());
  }

  /// The bytes that tiles along `axis` would move by whole vectors.
  int64_t countContiguousBytes(unsigned axis) const {
    int64_t bytes = 0;
    for (unsigned buffer = 0; buffer < profile.buffers.size(); ++buffer)
      bytes += isContiguous(buffer, axis) ? countBytes(buffer) : 0;
    return bytes;
  }

  /// Whether each step of `outer` is one over all of `inner`.
  bool interleaves(unsigned outer, unsigned inner) const {
    return stridesAgree(outer, inner, extents[inner]);
  }

  void chooseAlignment(Schedule &schedule, bool mayPeel) const;
  void chooseWholeTiles(Schedule &schedule) const;
  void chooseAlignmentForDepth(Schedule &schedule) const;

private:
  int64_t getStride(unsigned buffer, unsigned axis) const {
    int64_t total = 0;
    for (auto [index, stride] :
         llvm::zip(profile.buffers[buffer].map.getResults(),
                   call.layouts[buffer].strides))
      total += index.isFunctionOfDim(axis) ? stride : 0;
    return total;
  }

  bool isKnown(unsigned buffer) const {
    return call.layouts[buffer].strides.size() ==
           profile.buffers[buffer].map.getNumResults();
  }

  bool stridesAgree(unsigned outer, unsigned inner, int64_t extent) const {
    return llvm::all_of(
        llvm::seq<unsigned>(profile.buffers.size()), [&](unsigned buffer) {
          return isKnown(buffer) &&
                 getStride(buffer, outer) == getStride(buffer, inner) * extent;
        });
  }

  /// How far a buffer's address, and a step of each other axis, are from a
  /// multiple of `unit`.
  SmallVector<int64_t> getPhases(unsigned buffer, unsigned along,
                                 int64_t unit) const {
    SmallVector<int64_t> phases{call.layouts[buffer].address & (unit - 1)};
    for (unsigned axis = 0; axis < extents.size(); ++axis)
      if (axis != along && extents[axis] > 1)
        phases.push_back(getStride(buffer, axis) & (unit - 1));
    return phases;
  }

  const KernelProfile &profile;
  const CallShape &call;
  SmallVector<int64_t> extents;
  int64_t merged = 0;
};
} // namespace

/// Covers the buffers that keep step with the last output: a misaligned store
/// costs more than a misaligned load.
void Geometry::chooseAlignment(Schedule &schedule, bool mayPeel) const {
  unsigned along = schedule.isAcross() ? schedule.across : *profile.rowAxis;
  int64_t unit = schedule.getAlignmentUnit();
  AxisSet rowAxes = profile.batchAxes | AxisSet::of(*profile.rowAxis);
  std::optional<SmallVector<int64_t>> followed;
  int64_t uncovered = 0;
  bool whole = false, mayShift = false;
  for (unsigned buffer = profile.buffers.size(); buffer-- > 0;) {
    AffineMap map = profile.buffers[buffer].map;
    if (!map.isFunctionOfDim(along))
      continue;
    bool isTracked = isKnown(buffer) && hasEvenSteps(map) &&
                     isContiguous(buffer, along) &&
                     unit * getByteSize(profile.buffers[buffer].element) <=
                         kLargestAlignment;
    SmallVector<int64_t> phases = getPhases(buffer, along, unit);
    if (isTracked && !followed) {
      whole =
          extents[along] % (schedule.isAcross() ? schedule.width : unit) == 0 &&
          llvm::all_of(phases, [](int64_t phase) { return phase == 0; });
      if (whole || (mayPeel && rowAxes.contains(AxisSet::of(map))))
        followed = phases;
    }
    if (!isTracked || phases != followed) {
      uncovered |= int64_t(1) << buffer;
      mayShift |= followed && !profile.buffers[buffer].isOutput &&
                  isContiguous(buffer, along);
    }
  }
  schedule.alignment = !followed || unit == 1 ? Alignment::None
                       : whole                ? Alignment::Whole
                                              : Alignment::Peeled;
  schedule.unaligned = schedule.alignment == Alignment::None ? 0 : uncovered;

  // Shifted loads reach past their tiles, into the ends that peeling leaves.
  Schedule peeled = schedule;
  peeled.alignment = Alignment::Peeled;
  if (mayShift && mayPeel && shiftsLoads(peeled))
    schedule = peeled;
}

/// SIMD tiles across rows gain from having no masks, wherever they start.
void Geometry::chooseWholeTiles(Schedule &schedule) const {
  if (schedule.simd == 1 || !schedule.isAcross() ||
      extents[schedule.across] * schedule.fold % schedule.width != 0)
    return;
  schedule.alignment = Alignment::Whole;
  schedule.unaligned = (int64_t(1) << profile.buffers.size()) - 1;
}

/// Lanes lie along two axes here. Whole tiles need no masks, even in buffers
/// that are not aligned.
void Geometry::chooseAlignmentForDepth(Schedule &schedule) const {
  const Product::Axes &axes = *profile.product;
  if (schedule.across != axes.value ||
      extents[axes.value] % schedule.width != 0 ||
      extents[axes.depth] % schedule.depth != 0)
    return;
  schedule.alignment = Alignment::Whole;
  int64_t unit = schedule.getAlignmentUnit();
  for (auto [buffer, layout] : llvm::enumerate(call.layouts)) {
    // SIMD loads gain nothing from alignment, so it would only add variants.
    bool isAligned =
        schedule.simd == 1 && isKnown(buffer) && layout.address % unit == 0 &&
        unit * getByteSize(profile.buffers[buffer].element) <=
            kLargestAlignment &&
        (isContiguous(buffer, axes.value) || isContiguous(buffer, axes.depth));
    for (auto [dim, stride] : llvm::enumerate(layout.strides))
      isAligned &=
          static_cast<int>(dim) == layout.unitDimension || stride % unit == 0;
    schedule.unaligned |= int64_t(!isAligned) << buffer;
  }
}

/// Tiles lie where most bytes are contiguous: along the row if that is as good.
static int64_t chooseAcross(const KernelProfile &profile,
                            const Geometry &geometry, bool batchInvariant) {
  int64_t across = -1;
  if (!profile.freedom.lanesAcross)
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
      !profile.freedom.lanesAcross || !profile.freedom.peeling ||
      geometry.getExtent(*profile.rowAxis) > kLongestPanelRow ||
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
  for (unsigned axis : profile.freedom.folds.list()) {
    int64_t rows = geometry.getExtent(axis);
    // One vector at most: LLVM takes a longer one of an odd size lane by lane.
    int64_t fold = native / ceilPowerOfTwo(rows);
    if (rows > 1 && fold > 1 &&
        geometry.getExtent(*profile.rowAxis) >= 2 * fold &&
        geometry.countContiguousBytes(axis) > 0 &&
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

static void chooseForTarget(const Problem &problem, Schedule &schedule) {
  (problem.machine.isGpu() ? chooseForGPU : chooseForCPU)(problem, schedule);
}

Schedule softmax::chooseSchedule(const KernelProfile &profile,
                                 const CallShape &call, const Machine &machine,
                                 const Preferences &preferences) {
  Schedule schedule;
  schedule.blocked = preferences.blocked && profile.hasOnline;
  if (!profile.rowAxis)
    return schedule;

  Geometry geometry(profile, call, /*mergesRows=*/!preferences.batchInvariant);
  schedule.merged = geometry.getMerged();
  int64_t across = chooseAcross(profile, geometry, preferences.batchInvariant);
  if (auto fold = findFold(profile, geometry, machine, preferences.pinned);
      fold && !preferences.batchInvariant)
    std::tie(across, schedule.fold) = *fold;
  std::optional<unsigned> panelAxis;
  if (across < 0 && !preferences.batchInvariant)
    panelAxis = findPanelAxis(profile, geometry, machine);
  schedule.across = preferences.pinned.get<int64_t>(
      "across", panelAxis ? int64_t(*panelAxis) : across);
  // The verifier explains what is wrong with a pinned axis.
  if (schedule.across >= static_cast<int64_t>(call.extents.size()))
    return schedule;

  Problem problem = makeProblem(profile, machine, preferences);
  problem.length = std::max<int64_t>(
      llvm::divideCeilSigned(geometry.getExtent(*profile.rowAxis),
                             schedule.fold),
      1);
  problem.rows = problem.extentAcross = kVeryMany;
  problem.fitsPanel = panelAxis && *panelAxis == schedule.across;
  if (!preferences.batchInvariant) {
    unsigned along = schedule.isAcross() ? schedule.across : *profile.rowAxis;
    problem.rows = std::max<int64_t>(geometry.count(profile.batchAxes), 1);
    problem.extentAcross =
        std::max<int64_t>(geometry.getExtent(along) * schedule.fold, 1);
    problem.contiguous = geometry.countContiguousBytes(along) > 0;
    for (unsigned buffer = 0; buffer < profile.buffers.size(); ++buffer)
      problem.trafficBytes += geometry.countBytes(buffer);
  }
  if (const std::optional<Product::Axes> &axes = profile.product;
      axes && geometry.getExtent(axes->depth) > 0) {
    auto getSize = [&](std::optional<unsigned> axis) {
      return axis ? std::max<int64_t>(geometry.getExtent(*axis), 1) : 1;
    };
    int64_t group = axes->groupDivisor
                        ? std::clamp<int64_t>(
                              call.divisors[*axes->groupDivisor], 1, 1 << 16)
                        : 1;
    if (chooseForProduct(problem,
                         {getSize(axes->depth), getSize(axes->value),
                          getSize(axes->query),
                          group * geometry.count(axes->sharing)},
                         schedule)) {
      geometry.chooseAlignmentForDepth(schedule);
      return schedule;
    }
  }
  chooseForTarget(problem, schedule);

  Alignment wanted = preferences.pinned.get("alignment", schedule.alignment);
  schedule.alignment = Alignment::None;
  if (wanted != Alignment::None && schedule.width <= 128 &&
      llvm::isPowerOf2_64(schedule.width))
    geometry.chooseAlignment(
        schedule, wanted == Alignment::Peeled && !schedule.isAcross() &&
                      profile.freedom.peeling && !preferences.batchInvariant);
  // Peeling serves rows that happen to be whole too.
  if (preferences.pinned.has("alignment") && wanted == Alignment::Peeled &&
      schedule.alignment == Alignment::Whole && !schedule.isAcross())
    schedule.alignment = wanted;
  // A peeled row's ends are stored the usual way, and a cache line that gets
  // both kinds of store costs as much as thousands of elements.
  if (schedule.nontemporal && schedule.alignment == Alignment::Peeled &&
      problem.length < kShortestPeeledStream &&
      !preferences.pinned.has("nontemporal") &&
      !preferences.pinned.has("alignment")) {
    schedule.alignment = Alignment::None;
    schedule.unaligned = 0;
  }
  schedule.nontemporal &= schedule.alignment != Alignment::None;
  if (schedule.alignment == Alignment::None &&
      !preferences.pinned.has("alignment") && !preferences.batchInvariant)
    geometry.chooseWholeTiles(schedule);
  return schedule;
}

Schedule softmax::chooseFallback(const KernelProfile &profile,
                                 const Machine &machine,
                                 const Preferences &preferences) {
  Schedule schedule;
  schedule.blocked = preferences.blocked && profile.hasOnline;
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
