#include "Launch/Ranges.h"

#include "Support/Fragments.h"
#include "softmax/Schedule/Legality.h"
#include "softmax/Schedule/RowTiling.h"

using namespace mlir;
using namespace mlir::softmax;

RangeOp softmax::buildRowRange(CodeBuilder &b, const RowSpace &rows,
                               Value head) {
  const Schedule &s = rows.schedule;
  Tiling tiling;
  if (rows.roles.tilesProducts) {
    tiling.capacity = s.getLongestRow();
    tiling.block = s.block;
    tiling.products = true;
    if (s.tilesAlong())
      std::tie(tiling.lanes, tiling.simd) = std::pair(s.width, s.simd);
  } else if (s.usesTensorCores()) {
    tiling = tileColumns(s.block, s.warps * kWarp);
    tiling.block = std::exchange(tiling.copies, 1) * tiling.lanes;
    tiling.capacity = s.capacity;
    tiling.splits = s.splits;
    tiling.stages = s.stages;
  } else {
    tiling = tileRow(s, head != nullptr);
  }
  auto range =
      RangeOp::create(b, b.index(0), rows.extents[*rows.roles.rowAxis], tiling);
  if (head)
    range.getHeadMutable().assign(head);
  range.setKeep(s.residency == Residency::Scratch);
  range.setQuickMax(s.quickMax &&
                    (!rows.roles.tilesProducts || s.tilesAlong()));
  // The ends of an interleaved row lie outside the bounds of their block.
  range.setSkip(s.skip && (s.order != Order::Interleaved || s.isAcross()));
  range.setPairs(s.pairs && s.tilesAlong());
  // A block's ragged end would overwrite what the last row keeps of the next.
  range.setTrailing(s.trailing && range.getKeep() && s.isContiguous() &&
                    !s.isAcross() && s.splits == 1 && s.block % s.simd == 0);
  range.setPanels(s.isAcross() && s.simd >= 4 && s.getLongestRow() != 0 &&
                  s.depth == 0 && s.fold * s.splits == 1 &&
                  s.width % s.simd == 0 &&
                  LegalChoices(rows.kernel, rows.analysis).peeling);
  return range;
}

/// One tile of `lanes` for each of the workers that share a product's depth.
static Tiling tileInRegisters(const Schedule &s, int64_t lanes) {
  Tiling tiling;
  tiling.order = Order::Masked;
  tiling.lanes = lanes;
  tiling.simd = s.simd;
  tiling.workers = s.sharesDepth() ? s.rows : 1;
  tiling.unrolled = true;
  tiling.whole = s.alignment == Alignment::Whole || s.fold > 1;
  return tiling;
}

/// A value or a depth of products that are tiled.
static Tiling tileWholeAxis(const Schedule &s, bool isDepth) {
  Tiling tiling;
  tiling.capacity = s.depth;
  tiling.products = isDepth || s.tilesAlong();
  if (s.tilesAlong()) {
    tiling.lanes = countValueLanes(s);
    tiling.simd = s.simd;
    tiling.whole = s.alignment == Alignment::Whole;
  }
  return tiling;
}

/// A value or a depth on tensor cores.
static Tiling tileVectorColumns(const Schedule &s) {
  Tiling tiling = tileColumns(s.depth, s.warps * kWarp);
  tiling.whole = s.alignment == Alignment::Whole;
  return tiling;
}

static Tiling tileQueries(const Schedule &s) {
  Tiling tiling;
  tiling.order = Order::Masked;
  if (s.tilesAlong()) {
    tiling.capacity = s.bundle;
    tiling.copies = s.unroll;
    tiling.products = true;
  } else {
    tiling.capacity = s.width;
    tiling.lanes = s.simd * s.unroll;
    tiling.simd = s.simd;
  }
  return tiling;
}

Value softmax::buildBatchTile(CodeBuilder &b, const RowSpace &rows,
                              unsigned axis, Value number) {
  const Schedule &s = rows.schedule;
  const Roles &roles = rows.roles;
  int64_t size = rows.getTileSize(axis);
  Tiling tiling;
  Value extent = rows.extents[axis];
  if (s.usesTensorCores() && axis == roles.product->query) {
    tiling = tileRows(size, s.warps * kWarp);
    extent = b.mul(extent, rows.group);
    // It changes nothing, but shows that a row's number is small.
    number = b.both(number, b.index(kMaxFragmentRows / size - 1));
  } else if (s.usesTensorCores() && axis == roles.product->value)
    tiling = tileVectorColumns(s);
  else if (roles.tilesProducts && axis == roles.product->query)
    tiling = tileQueries(s);
  else if (roles.tilesProducts && axis == roles.product->value)
    tiling = tileWholeAxis(s, roles.product->depths.contains(axis));
  else if (size > 1 || (roles.product && roles.product->depths.contains(axis)))
    tiling = tileInRegisters(s, s.width);
  else
    return number;
  Value begin = b.mul(number, size), end = b.add(begin, size);
  if (s.fold == 1 && (!tiling.whole || tiling.workers > 1 || tiling.products))
    end = b.min(end, extent);
  return RangeOp::create(b, begin, end, tiling);
}

Value softmax::buildDepthRange(CodeBuilder &b, const RowSpace &rows,
                               unsigned axis) {
  const Schedule &s = rows.schedule;
  return RangeOp::create(b, b.index(0), rows.extents[axis],
                         s.usesTensorCores() ? tileVectorColumns(s)
                         : rows.roles.tilesProducts
                             ? tileWholeAxis(s, true)
                             : tileInRegisters(s, s.depth));
}

Value softmax::buildMemberRange(CodeBuilder &b, const RowSpace &rows) {
  Tiling tiling;
  tiling.order = Order::Masked;
  tiling.copies = rows.schedule.bundle;
  tiling.unrolled = tiling.whole = true;
  return RangeOp::create(b, b.index(0), b.index(tiling.copies), tiling);
}

Value softmax::buildSerialRange(CodeBuilder &b, const RowSpace &rows,
                                unsigned axis, bool isReduced) {
  Tiling tiling;
  tiling.block = isReduced ? kMostPlainTerms : 0;
  auto range = RangeOp::create(b, b.index(0), rows.extents[axis], tiling);
  range.setQuickMax(isReduced && rows.schedule.quickMax);
  return range;
}
