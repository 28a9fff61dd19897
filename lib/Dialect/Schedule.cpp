#include "softmax/Dialect/Ops.h"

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
  for (Field field :
       {Field{"merged", s.merged, 0, (1 << kMaxAxes) - 1, false},
        Field{"across", s.across, -1, kMaxAxes - 1, false},
        Field{"width", s.width, 1, s.depth == 0 ? 128 : kMaxWidth,
              (s.depth == 0 && !s.isAcross()) || s.simd == 1},
        Field{"simd", s.simd, 1, s.width, true},
        Field{"unroll", s.unroll, 1, 16, true},
        Field{"workers", s.workers, 1, 1024, true},
        Field{"rows", s.rows, 1, 1024, true},
        Field{"cluster", s.cluster, 1, 16, true},
        Field{"splits", s.splits, 1, 1024, false},
        Field{"block", s.block, 1, 1 << 30, false},
        Field{"capacity", s.capacity, 0, any, false},
        Field{"max_rows", s.maxRows, 0, any, false},
        Field{"depth", s.depth, 0, 4096, s.depth != 0 && s.simd == 1},
        Field{"bundle", s.bundle, 1, s.depth == 0 ? 1 : kMaxBundle, false},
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

LogicalResult
Schedule::verify(function_ref<InFlightDiagnostic()> emitError) const {
  if (failed(verifyRanges(*this, emitError)))
    return failure();
  if (getThreadsPerGroup() > 1024)
    return emitError() << "a group has at most 1024 workers, but 'workers' "
                          "times 'rows' is "
                       << getThreadsPerGroup();
  if (cluster > 1 && (rows > 1 || workers < 32))
    return emitError() << "a cluster needs 'rows' = 1 and at least 32 workers";
  if (simd > 1 && getThreadsPerGroup() > 1)
    return emitError() << "'simd' lanes need a group of one worker";
  if ((width % simd != 0 && (!isAcross() || depth != 0)) || depth % simd != 0)
    return emitError() << "'width' and 'depth' must be multiples of 'simd'";
  if (isAcross() &&
      ((splits > 1 && depth == 0) || alignment == Alignment::Peeled))
    return emitError() << "tiles across rows can be neither split nor peeled";
  if (splits > 1 && residency != Residency::Streaming &&
      (residency != Residency::Scratch || simd == 1))
    return emitError() << "a split row must be streaming, or with 'simd' in "
                          "scratch, since each sweep is a launch of its own";
  if (fold > 1 && (!isAcross() || simd == 1 || depth != 0 ||
                   width % fold != 0 || residency == Residency::Registers))
    return emitError()
           << "'fold' must divide the 'width' of a tile across rows, with "
              "'simd', no 'depth' and no row in registers";
  if (simd > 1 && residency == Residency::Registers &&
      alignment == Alignment::Peeled)
    return emitError() << "a row in 'simd' registers cannot be peeled";
  if (splits > 64 * getWorkersPerRow())
    return emitError() << "a worker merges at most 64 'splits'";
  if (!isAcross() && (simd == 1 || alignment == Alignment::Peeled) &&
      block % getAlignmentUnit() != 0)
    return emitError() << "'block' must be a multiple of " << getAlignmentUnit()
                       << ", since its tiles cannot be ragged";
  if (residency == Residency::Registers && block > 256)
    return emitError() << "a worker holds at most 256 values in registers, "
                          "but 'block' is "
                       << block;
  return success();
}

LogicalResult ScheduleAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, int64_t merged,
    int64_t across, int64_t width, int64_t simd, int64_t unroll,
    int64_t workers, int64_t rows, int64_t cluster, int64_t splits,
    int64_t block, bool blocked, Residency residency, int64_t capacity,
    int64_t maxRows, Alignment alignment, int64_t unaligned, int64_t depth,
    bool nontemporal, bool overlap, bool trailing, int64_t bundle,
    int64_t fold) {
  return Schedule{merged,    across,    width,       simd,    unroll,
                  workers,   rows,      cluster,     splits,  block,
                  blocked,   residency, capacity,    maxRows, alignment,
                  unaligned, depth,     nontemporal, overlap, trailing,
                  bundle,    fold}
      .verify(emitError);
}

ScheduleAttr ScheduleAttr::get(MLIRContext *context, const Schedule &s) {
  return get(context, s.merged, s.across, s.width, s.simd, s.unroll, s.workers,
             s.rows, s.cluster, s.splits, s.block, s.blocked, s.residency,
             s.capacity, s.maxRows, s.alignment, s.unaligned, s.depth,
             s.nontemporal, s.overlap, s.trailing, s.bundle, s.fold);
}

Schedule ScheduleAttr::getFields() const {
  return {getMerged(),   getAcross(),      getWidth(),     getSimd(),
          getUnroll(),   getWorkers(),     getRows(),      getCluster(),
          getSplits(),   getBlock(),       getBlocked(),   getResidency(),
          getCapacity(), getMaxRows(),     getAlignment(), getUnaligned(),
          getDepth(),    getNontemporal(), getOverlap(),   getTrailing(),
          getBundle(),   getFold()};
}
