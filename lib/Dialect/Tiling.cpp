#include "Fields.h"
#include "softmax/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr auto forEachField = [](Tiling &t, auto visit) {
  visit("order", t.order);
  visit("capacity", t.capacity);
  visit("block", t.block);
  visit("lanes", t.lanes);
  visit("copies", t.copies);
  visit("simd", t.simd);
  visit("fold", t.fold);
  visit("workers", t.workers);
  visit("stride", t.stride);
  visit("group", t.group);
  visit("rows", t.rows);
  visit("splits", t.splits);
  visit("stages", t.stages);
  visit("once", t.once);
  visit("unrolled", t.unrolled);
  visit("whole", t.whole);
  visit("full", t.full);
  visit("shifts", t.shifts);
  visit("products", t.products);
};

bool Tiling::operator==(const Tiling &other) const {
  return listFields(*this, forEachField) == listFields(other, forEachField);
}

llvm::hash_code softmax::hash_value(const Tiling &tiling) {
  return llvm::hash_combine_range(listFields(tiling, forEachField));
}

LogicalResult TilingAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Tiling t) {
  for (int64_t count : {t.lanes, t.copies, t.simd, t.fold, t.workers, t.stride,
                        t.group, t.rows, t.splits, t.stages})
    if (count < 1 || count > 1 << 14)
      return emitError() << "a tiling's counts must be from 1 to 2^14";
  if (t.capacity < 0 || t.block < 0 || t.block > 1 << 30)
    return emitError() << "'capacity' and 'block' cannot be negative, nor "
                          "'block' over 2^30";
  if (t.simd > t.lanes || !llvm::isPowerOf2_64(t.simd))
    return emitError() << "'simd' must be a power of two, and at most 'lanes'";
  if (t.order == Order::Contiguous && (t.workers > 1 || t.unrolled))
    return emitError() << "contiguous tiles are one worker's, and a loop";
  if (t.order == Order::Interleaved && (t.block == 0 || t.block % t.lanes != 0))
    return emitError() << "interleaved tiles need a 'block' of whole tiles";
  if (t.order == Order::Masked && t.workers > 1 && !t.unrolled)
    return emitError() << "masked tiles that workers share must be 'unrolled'";
  if (t.isFragments() &&
      !(t.unrolled && llvm::isPowerOf2_64(t.workers * t.stride) &&
        t.group % kWarp == 0 && t.group % (t.workers * t.stride) == 0))
    return emitError() << "fragments must be 'unrolled', over a power of two "
                          "of the threads of a 'group' of whole warps";
  if (t.unrolled && (t.block == 0 ? t.copies : t.block / t.lanes) > 256)
    return emitError() << "at most 256 tiles can be unrolled";
  return success();
}

Attribute TilingAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  Tiling tiling;
  if (parseFields(parser, tiling, forEachField))
    return nullptr;
  return parser.getChecked<TilingAttr>(location, parser.getContext(), tiling);
}

void TilingAttr::print(AsmPrinter &printer) const {
  printer << '<' << printFields(getFields(), forEachField) << '>';
}
