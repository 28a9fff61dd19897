#include "Fields.h"
#include "softmax/Dialect/Ops.h"
#include "softmax/Dialect/PlanFields.h"

using namespace mlir;
using namespace mlir::softmax;

static LogicalResult
verifyRanges(const Schedule &s, function_ref<InFlightDiagnostic()> emitError) {
  struct Field {
    StringRef name;
    int64_t value, lowest, highest;
    bool powerOfTwo;
  };
  constexpr int64_t any = int64_t(1) << 40;
  int64_t mostBundled = s.tilesAlong() ? kMaxWidth : s.depth ? kMaxBundle : 1;
  for (Field field :
       {Field{"merged", s.merged, 0, (1 << kMaxAxes) - 1, false},
        Field{"across", s.across, -1, kMaxAxes - 1, false},
        Field{"width", s.width, 1, s.depth == 0 ? 128 : kMaxWidth,
              (s.depth == 0 && !s.isAcross()) || !s.isContiguous()},
        Field{"simd", s.simd, 1, s.isContiguous() ? s.width : 1, true},
        Field{"unroll", s.unroll, 1, 16, !s.tilesAlong()},
        Field{"workers", s.workers, 1, 1024, true},
        Field{"rows", s.rows, 1, 1024, true},
        Field{"cluster", s.cluster, 1, 16, true},
        Field{"splits", s.splits, 1,
              s.usesTensorCores() ? kMaxFragmentSplits : 1024, false},
        Field{"warps", s.warps, 1, s.usesTensorCores() ? 8 : 1, true},
        Field{"occupancy", s.occupancy, 0, kMostResidentGroups, false},
        Field{"stages", s.stages, 1, s.usesTensorCores() ? 4 : 1, false},
        Field{"pace", s.pace, 0, s.usesTensorCores() ? 64 : 0, false},
        Field{"block", s.block, 1, 1 << 30, false},
        Field{"capacity", s.capacity, 0, any, false},
        Field{"max_rows", s.maxRows, 0, any, false},
        Field{"depth", s.depth, 0, 4096,
              s.depth != 0 && s.order == Order::Interleaved},
        Field{"bundle", s.bundle, 1, mostBundled, false},
        Field{"fold", s.fold, 1, 16, true},
        Field{"unaligned", s.unaligned, 0, UINT32_MAX, false}})
    if (field.value < field.lowest || field.value > field.highest ||
        (field.powerOfTwo && !llvm::isPowerOf2_64(field.value)))
      return emitError() << "'" << field.name << "' must be "
                         << (field.powerOfTwo ? "a power of two " : "")
                         << "from " << field.lowest << " to " << field.highest
                         << ", but is " << field.value;
  return success();
}

static LogicalResult
verifyTensorCores(const Schedule &s,
                  function_ref<InFlightDiagnostic()> emitError) {
  if (s.block % kMatrixSize != 0 || s.block > kMaxFragmentBlock ||
      s.depth == 0 || s.depth % kMatrixSize != 0 || s.depth > kMaxFragmentDepth)
    return emitError() << "on tensor cores 'block' and 'depth' are multiples "
                          "of 16, up to "
                       << kMaxFragmentBlock << " and " << kMaxFragmentDepth;
  if (s.unroll > 2 || s.stages < 2)
    return emitError() << "tensor cores need an 'unroll' of 1 or 2, and at "
                          "least 2 'stages'";
  if (s.isAcross() || s.width * s.workers * s.rows * s.bundle > 1 ||
      s.alignment == Alignment::Peeled)
    return emitError() << "on tensor cores 'across' is -1, 'width', 'workers', "
                          "'rows' and 'bundle' are 1, and nothing is peeled";
  return success();
}

LogicalResult
Schedule::verify(function_ref<InFlightDiagnostic()> emitError) const {
  if (failed(verifyRanges(*this, emitError)) ||
      (usesTensorCores() && failed(verifyTensorCores(*this, emitError))))
    return failure();
  if (getThreadsPerGroup() > 1024)
    return emitError() << "a group has at most 1024 workers, but 'workers' "
                          "times 'rows' is "
                       << getThreadsPerGroup();
  if (occupancy * std::max(getThreadsPerGroup(), warps * kWarp) >
      kMostResidentWorkers)
    return emitError() << "'occupancy' times the workers of a group must be at "
                          "most "
                       << kMostResidentWorkers;
  if (cluster > 1 && (rows > 1 || workers < 32))
    return emitError() << "a cluster needs 'rows' = 1 and at least 32 workers";
  if (order == Order::Masked)
    return emitError()
           << "'order' must be contiguous, interleaved or fragments";
  if (isContiguous() && getThreadsPerGroup() > 1)
    return emitError() << "'simd' lanes need a group of one worker, so on a "
                          "CPU 'workers' and 'rows' are 1";
  if ((width % simd != 0 && (!isAcross() || depth != 0)) || depth % simd != 0)
    return emitError() << "'width' and 'depth' must be multiples of 'simd'";
  if (isAcross() && alignment == Alignment::Peeled)
    return emitError() << "tiles across rows cannot be peeled";
  if (splits > 1 && residency != Residency::Streaming &&
      (residency != Residency::Scratch || !isContiguous()))
    return emitError() << "a split row must be streaming, or with 'simd' in "
                          "scratch, since each sweep is a launch of its own";
  if (fold > 1 && (!isAcross() || !isContiguous() || depth != 0 ||
                   width % fold != 0 || residency == Residency::Registers))
    return emitError()
           << "'fold' must divide the 'width' of a tile across rows, with "
              "'simd', no 'depth' and no row in registers";
  if (isContiguous() && residency == Residency::Registers &&
      alignment == Alignment::Peeled)
    return emitError() << "a row in 'simd' registers cannot be peeled";
  if (!usesTensorCores() && splits > 64 * getWorkersPerRow())
    return emitError() << "a worker merges at most 64 'splits'";
  if (!isAcross() && (!isContiguous() || alignment == Alignment::Peeled) &&
      block % getAlignmentUnit() != 0)
    return emitError() << "'block' must be a multiple of " << getAlignmentUnit()
                       << ", since its tiles cannot be ragged";
  if (residency == Residency::Registers && block > 256)
    return emitError() << "a worker holds at most 256 values in registers, "
                          "but 'block' is "
                       << block;
  return success();
}

bool Schedule::operator==(const Schedule &other) const {
  return listFields(*this, forEachField) == listFields(other, forEachField);
}

llvm::hash_code softmax::hash_value(const Schedule &schedule) {
  return llvm::hash_combine_range(listFields(schedule, forEachField));
}

LogicalResult PlanAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               Schedule fields) {
  return fields.verify(emitError);
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  Schedule schedule;
  if (parseNamed(parser, schedule, forEachGroup, [&](auto &group) {
        return ParseResult(failure(parser.parseEqual() ||
                                   parseFields(parser, group, forEachField)));
      }))
    return nullptr;
  return parser.getChecked<PlanAttr>(location, parser.getContext(), schedule);
}

void PlanAttr::print(AsmPrinter &printer) const {
  Schedule schedule = getFields();
  SmallVector<std::string> groups;
  forEachGroup(schedule, [&](StringRef name, auto &group) {
    if (std::string fields = printFields(group, forEachField); !fields.empty())
      groups.push_back(name.str() + " = <" + fields + ">");
  });
  printer << '<' << llvm::join(groups, ", ") << '>';
}

static Schedule upgradeFlat(int64_t merged, int64_t across, int64_t width,
                            int64_t simd, int64_t unroll, int64_t workers,
                            int64_t rows, int64_t cluster, int64_t splits,
                            int64_t block, bool blocked, Residency residency,
                            int64_t capacity, int64_t maxRows,
                            Alignment alignment, int64_t unaligned,
                            int64_t depth, bool nontemporal, bool overlap,
                            bool trailing, int64_t bundle, int64_t fold) {
  bool hasSimd = simd > 1;
  return {{capacity, maxRows, merged, alignment, unaligned},
          {across, width, simd, unroll, block, depth, bundle, fold,
           hasSimd ? Order::Contiguous : Order::Interleaved},
          {workers, rows, cluster, splits},
          {residency, nontemporal, overlap, trailing},
          {blocked, /*quickMax=*/hasSimd, /*skip=*/hasSimd || depth != 0}};
}

LogicalResult ScheduleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, int64_t merged,
    int64_t across, int64_t width, int64_t simd, int64_t unroll,
    int64_t workers, int64_t rows, int64_t cluster, int64_t splits,
    int64_t block, bool blocked, Residency residency, int64_t capacity,
    int64_t maxRows, Alignment alignment, int64_t unaligned, int64_t depth,
    bool nontemporal, bool overlap, bool trailing, int64_t bundle,
    int64_t fold) {
  return upgradeFlat(merged, across, width, simd, unroll, workers, rows,
                     cluster, splits, block, blocked, residency, capacity,
                     maxRows, alignment, unaligned, depth, nontemporal, overlap,
                     trailing, bundle, fold)
      .verify(emitError);
}

Schedule ScheduleAttr::upgrade() const {
  return upgradeFlat(getMerged(), getAcross(), getWidth(), getSimd(),
                     getUnroll(), getWorkers(), getRows(), getCluster(),
                     getSplits(), getBlock(), getBlocked(), getResidency(),
                     getCapacity(), getMaxRows(), getAlignment(),
                     getUnaligned(), getDepth(), getNontemporal(), getOverlap(),
                     getTrailing(), getBundle(), getFold());
}

ScheduleAttr ScheduleAttr::flatten(MLIRContext *context,
                                   const Schedule &schedule) {
  const Schedule &s = schedule;
  return get(context, s.merged, s.across, s.width, s.simd, s.unroll, s.workers,
             s.rows, s.cluster, s.splits, s.block, s.blocked, s.residency,
             s.capacity, s.maxRows, s.alignment, s.unaligned, s.depth,
             s.nontemporal, s.overlap, s.trailing, s.bundle, s.fold);
}

Schedule softmax::getSchedule(Attribute attribute) {
  auto plan = dyn_cast<PlanAttr>(attribute);
  return plan ? plan.getFields() : cast<ScheduleAttr>(attribute).upgrade();
}
