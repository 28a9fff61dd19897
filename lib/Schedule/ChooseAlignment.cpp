// Which buffers a schedule may take to be aligned, and how it gets them so.

#include "Problem.h"

#include "softmax/Schedule/RowTiling.h"

using namespace mlir;
using namespace mlir::softmax;

/// The shortest peeled row whose stores may bypass the cache.
static constexpr int64_t kShortestPeeledStream = 8192;

/// Whether all cores together are faster at exponentials than memory is. A Zen
/// 1 takes half a vector at a time, and a short row's elements cost more.
static bool waitsForMemory(const Problem &problem) {
  const Machine &machine = problem.machine;
  int64_t lanes = machine.vectorBytes / problem.profile.computeBytes;
  if (machine.processor == "znver1")
    lanes /= 2;
  return machine.cores * lanes * problem.elementBytes >=
         (problem.length < 128 ? 128 : 64);
}

/// Covers the buffers that keep step with the last output: a misaligned store
/// costs more than a misaligned load.
static void alignBuffers(const KernelProfile &profile, const Geometry &geometry,
                         Schedule &schedule, bool mayPeel) {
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
    bool isTracked = geometry.isKnown(buffer) && hasEvenSteps(map) &&
                     geometry.isContiguous(buffer, along) &&
                     unit * getByteSize(profile.buffers[buffer].element) <=
                         kLargestAlignment;
    SmallVector<int64_t> phases = geometry.getPhases(buffer, along, unit);
    if (isTracked && !followed) {
      whole = geometry.getExtent(along) %
                      (schedule.isAcross() ? schedule.width : unit) ==
                  0 &&
              llvm::all_of(phases, [](int64_t phase) { return phase == 0; });
      if (whole || (mayPeel && rowAxes.contains(AxisSet::of(map))))
        followed = phases;
    }
    if (!isTracked || phases != followed) {
      uncovered |= int64_t(1) << buffer;
      mayShift |= followed && !profile.buffers[buffer].isOutput &&
                  geometry.isContiguous(buffer, along);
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
static void chooseWholeTiles(const KernelProfile &profile,
                             const Geometry &geometry, Schedule &schedule) {
  if (!schedule.isContiguous() || !schedule.isAcross() ||
      geometry.getExtent(schedule.across) * schedule.fold % schedule.width != 0)
    return;
  schedule.alignment = Alignment::Whole;
  schedule.unaligned = (int64_t(1) << profile.buffers.size()) - 1;
}

/// Lanes lie along two axes here. Whole tiles need no masks, even in buffers
/// that are not aligned.
void softmax::chooseAlignmentForDepth(const KernelProfile &profile,
                                      const Geometry &geometry,
                                      Schedule &schedule) {
  const ProductAxes &axes = *profile.product;
  if (schedule.across != axes.value ||
      geometry.getExtent(*axes.value) % schedule.width != 0 ||
      llvm::any_of(axes.depths.list(), [&](unsigned axis) {
        return geometry.getExtent(axis) % schedule.depth != 0;
      }))
    return;
  schedule.alignment = Alignment::Whole;
  int64_t unit = schedule.getAlignmentUnit();
  for (unsigned buffer = 0; buffer < profile.buffers.size(); ++buffer) {
    const Layout &layout = geometry.getLayout(buffer);
    // SIMD loads gain nothing from alignment, so it would only add variants.
    bool isAligned =
        !schedule.isContiguous() && geometry.isKnown(buffer) &&
        layout.address % unit == 0 &&
        unit * getByteSize(profile.buffers[buffer].element) <=
            kLargestAlignment &&
        llvm::any_of(axes.getVectorAxes().list(), [&](unsigned axis) {
          return geometry.isContiguous(buffer, axis);
        });
    for (auto [dim, stride] : llvm::enumerate(layout.strides))
      isAligned &=
          static_cast<int>(dim) == layout.unitDimension || stride % unit == 0;
    schedule.unaligned |= int64_t(!isAligned) << buffer;
  }
}

void softmax::chooseAlignment(const Problem &problem, const Geometry &geometry,
                              Schedule &schedule) {
  const KernelProfile &profile = problem.profile;
  const PinnedFields &pinned = problem.pinned;
  Alignment wanted = pinned.get("alignment", schedule.alignment);
  schedule.alignment = Alignment::None;
  if (wanted != Alignment::None && schedule.width <= 128 &&
      llvm::isPowerOf2_64(schedule.width))
    alignBuffers(profile, geometry, schedule,
                 wanted == Alignment::Peeled && !schedule.isAcross() &&
                     profile.legal.peeling && !problem.batchInvariant &&
                     (!schedule.isContiguous() ||
                      schedule.residency != Residency::Registers));
  // Peeling serves rows that happen to be whole too.
  if (pinned.has("alignment") && wanted == Alignment::Peeled &&
      schedule.alignment == Alignment::Whole && !schedule.isAcross())
    schedule.alignment = wanted;
  // A peeled row's ends are stored the usual way, and a cache line that gets
  // both kinds of store costs as much as thousands of elements. Rows with no
  // alignment are collected into whole lines instead, at a load and a store for
  // each vector.
  bool collectsLines = !schedule.isAcross() &&
                       canCollectLines(tileRow(schedule, /*hasHead=*/false)) &&
                       pinned.get("nontemporal", waitsForMemory(problem));
  if (schedule.nontemporal && schedule.alignment == Alignment::Peeled &&
      problem.length < kShortestPeeledStream && !pinned.has("nontemporal") &&
      !pinned.has("alignment")) {
    schedule.alignment = Alignment::None;
    schedule.unaligned = 0;
  }
  schedule.nontemporal &=
      schedule.alignment != Alignment::None || collectsLines;
  if (schedule.alignment == Alignment::None && !pinned.has("alignment") &&
      !problem.batchInvariant)
    chooseWholeTiles(profile, geometry, schedule);
}
