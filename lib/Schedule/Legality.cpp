#include "softmax/Schedule/Legality.h"

#include "softmax/Schedule/Roles.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::softmax;

bool softmax::hasEvenSteps(AffineMap map) {
  return llvm::none_of(map.getResults(), llvm::IsaPred<AffineBinaryOpExpr>);
}

/// Whether every buffer steps evenly along both axes, or has neither.
static bool goTogether(KernelOp kernel, unsigned outer, unsigned inner) {
  auto maps = kernel.getIndexingMaps().getAsValueRange<AffineMapAttr>();
  return llvm::all_of(maps, [&](AffineMap map) {
    bool hasOuter = map.isFunctionOfDim(outer);
    return hasOuter == map.isFunctionOfDim(inner) &&
           (!hasOuter || hasEvenSteps(map));
  });
}

bool softmax::shiftsLoads(const Schedule &s) {
  // A warp must stay in step, as it does through an unrolled block.
  bool isUnrolled = s.residency == Residency::Registers ||
                    s.block <= kMostUnrolledTiles * s.width;
  return s.alignment == Alignment::Peeled && s.unaligned != 0 && s.width > 1 &&
         s.workers >= kWarp && isUnrolled;
}

SmallVector<std::pair<unsigned, unsigned>>
softmax::getMergeableAxes(KernelOp kernel) {
  auto canMerge = [&](unsigned outer, unsigned inner) {
    return kernel.getAxis(outer).use_empty() &&
           kernel.getAxis(inner).use_empty() &&
           goTogether(kernel, outer, inner);
  };
  SmallVector<std::pair<unsigned, unsigned>> pairs;
  std::optional<unsigned> outer;
  for (AffineExpr index : kernel.getOutputMap(0).getResults()) {
    auto inner = dyn_cast<AffineDimExpr>(index);
    if (!inner)
      continue;
    if (outer && canMerge(*outer, inner.getPosition()))
      pairs.emplace_back(*outer, inner.getPosition());
    outer = inner.getPosition();
  }
  return pairs;
}

/// Both axes then lose their own indices, so nothing may use those, or have one
/// axis without the other.
static bool canFold(KernelOp kernel, unsigned row, unsigned across) {
  auto ignoresIndex = [](Operation *user) {
    auto reduction = dyn_cast<ReductionOpInterface>(user);
    // A reduction can tell where an instance is only by an index.
    return reduction &&
           llvm::none_of(user->getResultTypes(), llvm::IsaPred<IndexType>);
  };
  return llvm::all_of(kernel.getAxis(row).getUsers(), ignoresIndex) &&
         kernel.getAxis(across).use_empty() && goTogether(kernel, row, across);
}

LegalChoices::LegalChoices(KernelOp kernel, const AxisAnalysis &analysis) {
  std::optional<unsigned> rowAxis = analysis.getRowAxis();
  if (!rowAxis)
    return;
  SmallVector<CollectiveOpInterface> onRows =
      analysis.getRowCollectives(*rowAxis);
  // Only a row's own sweeps end by combining the folded lanes, and only values
  // that vary across rows have those.
  auto collectives = kernel.getBody()->getOps<CollectiveOpInterface>();
  for (unsigned axis : analysis.getBatchAxes(rowAxis).list())
    if (canFold(kernel, *rowAxis, axis) &&
        llvm::all_of(collectives, [&](CollectiveOpInterface op) {
          return llvm::is_contained(onRows, op) &&
                 llvm::all_of(op->getResults(), [&](Value result) {
                   return analysis.varies(result, axis);
                 });
        }))
      folds = folds | AxisSet::of(axis);
  for (auto collective : collectives) {
    // Another row is aligned otherwise than the one that was peeled.
    peeling &= !analysis.getBatchAxes(rowAxis).contains(
        positionOf(collective.getAxis()));
    if (isa<ThresholdOp, SearchOp>(*collective)) {
      hasRounds = true;
      lanesAcross = false;
    }
    // A list of the best belongs to one row, and is read at one rank at a time.
    if (auto topK = dyn_cast<TopKOp>(*collective)) {
      lanesAcross = false;
      hasLists = true;
      hasRounds |=
          getConstantIntValue(kernel.getExtents()[positionOf(topK.getRank())])
              .value_or(kMaxTopK) > kWarp;
      lanesAlong &=
          llvm::is_contained(onRows, collective) &&
          llvm::none_of(analysis.axesOf(topK.getLargest()).list(),
                        [&](unsigned axis) {
                          return llvm::any_of(kernel.getAxis(axis).getUsers(),
                                              llvm::IsaPred<PickOp>);
                        });
    }
  }
}

bool softmax::hasUniformRounds(const Schedule &s) {
  return !s.isAcross() && (s.rows == 1 || s.workers == 1 || s.workers == kWarp);
}

int64_t softmax::countValueLanes(const Schedule &s) {
  int64_t lanes = s.width;
  while (s.depth % lanes != 0)
    lanes -= s.simd;
  return lanes;
}

int64_t softmax::getAlignedElements(const ProductAxes &axes, unsigned buffer) {
  return llvm::is_contained(axes.sharedInputs, buffer) ? kCopiedElements : 2;
}

static LogicalResult verifyDepth(const Roles &roles, const Schedule &s,
                                 function_ref<InFlightDiagnostic()> emitError) {
  const std::optional<ProductAxes> &product = roles.product;
  if (s.usesTensorCores() && !(product && product->matrices))
    return emitError() << "tensor cores need a sweep that sums matrix products "
                          "of f16 or bf16 in f32";
  if (!product || (s.tilesAlong() && product->depths.empty()) ||
      !(roles.tilesProducts || s.usesTensorCores() ||
        (s.across == product->value && product->hasVectorRows())))
    return emitError() << "'depth' needs a sweep that sums products, and "
                          "tiles across an axis that one factor lacks";
  if (s.residency != Residency::Streaming || s.cluster > 1)
    return emitError() << "'depth' needs streaming rows and no cluster";
  if (!product->additions.empty() && !s.tilesAlong())
    return emitError() << "an output that each block adds to needs tiles "
                          "along the row";
  bool hasBlocks = llvm::all_of(roles.rowCollectives, [&](Operation *op) {
    auto online = dyn_cast<OnlineOp>(op);
    return !online || s.blocked || online.getBlock();
  });
  if (s.usesTensorCores()) {
    if (!hasBlocks || (s.splits > 1 && product->depths.empty()))
      return emitError() << "tensor cores need the blocked form, and cannot "
                            "split a product that stands alone";
  } else if (s.tilesAlong()) {
    if (!s.isContiguous() || s.splits > 1 || s.unroll > kProductRows ||
        s.block > kMaxTiledBlock || s.alignment == Alignment::Peeled ||
        !hasBlocks)
      return emitError()
             << "products along the row need the blocked form with a 'block' "
                "of at most "
             << kMaxTiledBlock << ", an 'unroll' of at most " << kProductRows
             << ", contiguous tiles, and no splits or peeling";
  } else if (roles.tilesProducts) {
    if (s.getThreadsPerGroup() * s.splits * s.bundle > 1 ||
        s.width % (s.simd * s.unroll) != 0 || s.block > kMaxTiledBlock ||
        s.alignment != Alignment::None || !hasBlocks)
      return emitError()
             << "tiles of queries need the blocked form with a "
                "'block' of at most "
             << kMaxTiledBlock
             << ", a 'width' that is a multiple of 'simd' times "
                "'unroll', one worker, and no splits, bundle or alignment";
  } else if (s.depth > kMaxWidth || (!s.isContiguous() && s.depth != s.width) ||
             (s.sharesDepth() &&
              (s.rows > kWarp || s.block > kMostUnrolledTiles))) {
    return emitError() << "lanes along the depth are at most " << kMaxWidth
                       << ", and without 'simd' as many as 'width'; at most 32 "
                          "'rows' share them, with a 'block' of at most "
                       << kMostUnrolledTiles;
  }
  return success();
}

LogicalResult
softmax::verifySchedule(KernelOp kernel, const Schedule &schedule,
                        function_ref<InFlightDiagnostic()> emitError) {
  AxisAnalysis analysis(kernel);
  LegalChoices legal(kernel, analysis);
  int64_t mergeable = 0;
  for (auto [outer, inner] : getMergeableAxes(kernel))
    mergeable |= 1 << outer;
  if ((schedule.merged & ~mergeable) != 0)
    return emitError() << "'merged' may hold only the bits of " << mergeable;
  Roles roles(kernel, analysis, schedule);
  if (schedule.isAcross() && (!roles.batchAxes.contains(schedule.across) ||
                              schedule.isMerged(schedule.across)))
    return emitError() << "'across' must be an axis of every output, and "
                          "neither the row's nor a merged one";
  if (schedule.width > 1 &&
      !(schedule.isAcross() ? legal.lanesAcross : legal.lanesAlong))
    return emitError() << "its top_k, threshold or search needs 'width' = 1";
  if (schedule.fold > 1 && !legal.folds.contains(schedule.across))
    return emitError() << "'fold' needs plain reductions, no use of either "
                          "index, and buffers that have both axes or neither";
  if (schedule.splits > 1 && legal.hasRounds)
    return emitError() << "its top_k, threshold or search needs 'splits' = 1";
  if (legal.hasLists && schedule.splits > schedule.getWorkersPerRow())
    return emitError() << "for its top_k, 'splits' must be at most 'workers'";
  if (schedule.alignment == Alignment::Peeled && !legal.peeling)
    return emitError() << "rows that read other rows cannot be peeled";
  return schedule.depth == 0 ? success()
                             : verifyDepth(roles, schedule, emitError);
}
