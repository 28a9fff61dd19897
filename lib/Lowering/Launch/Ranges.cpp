#include "Launch/Ranges.h"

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
  } else {
    tiling = tileRow(s, head != nullptr);
  }
  auto range =
      RangeOp::create(b, b.index(0), rows.extents[*rows.roles.rowAxis], tiling);
  if (head)
    range.getHeadMutable().assign(head);
  range.setKeep(s.residency == Residency::Scratch);
  range.setQuickMax(s.quickMax && !rows.roles.tilesProducts);
  // The ends of an interleaved row lie outside the bounds of their block.
  range.setSkip(s.skip && (s.isContiguous() || s.isAcross()));
  // A block's ragged end would overwrite what the last row keeps of the next.
  range.setTrailing(s.trailing && range.getKeep() && s.isContiguous() &&
                    !s.isAcross() && s.splits == 1 && s.block % s.simd == 0);
  range.setPanels(s.isAcross() && s.simd >= 4 && s.getLongestRow() != 0 &&
                  s.depth == 0 && s.fold == 1 && s.width % s.simd == 0 &&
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

Value softmax::buildBatchTile(CodeBuilder &b, const RowSpace &rows,
                              unsigned axis, Value number) {
  const Schedule &s = rows.schedule;
  int64_t size = rows.getTileSize(axis);
  if (size == 1 && !(rows.roles.tilesProducts &&
                     (axis == s.across || axis == rows.roles.product->value)))
    return number;
  Tiling tiling;
  if (!rows.roles.tilesProducts) {
    tiling = tileInRegisters(s, s.width);
  } else {
    tiling.capacity = size;
    if (axis == s.across) {
      tiling.order = Order::Masked;
      tiling.lanes = s.simd * s.unroll;
      tiling.simd = s.simd;
    }
  }
  Value begin = b.mul(number, size), end = b.add(begin, size);
  if (s.fold == 1 && (!tiling.whole || tiling.workers > 1))
    end = b.min(end, rows.extents[axis]);
  return RangeOp::create(b, begin, end, tiling);
}

Value softmax::buildDepthRange(CodeBuilder &b, const RowSpace &rows) {
  Tiling tiling;
  if (rows.roles.tilesProducts) {
    tiling.capacity = rows.schedule.depth;
    tiling.products = true;
  } else {
    tiling = tileInRegisters(rows.schedule, rows.schedule.depth);
  }
  return RangeOp::create(b, b.index(0),
                         rows.extents[*rows.roles.product->depth], tiling);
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
