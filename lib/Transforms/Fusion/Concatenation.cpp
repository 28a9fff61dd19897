#include "Concatenation.h"

#include "softmax/Transforms/SizeSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::softmax;

static std::optional<Concatenation> matchPad(tensor::PadOp pad) {
  llvm::SmallBitVector padded = pad.getPaddedDims();
  Value filler = pad.getConstantPaddingValue();
  if (padded.count() != 1 || !filler ||
      filler.getParentRegion() == &pad.getRegion())
    return std::nullopt;
  unsigned dim = padded.find_first();
  Concatenation whole{dim,
                      {{filler, Size::of(pad.getMixedLowPad()[dim])},
                       {pad.getSource(), Size::of(pad.getSource(), dim)},
                       {filler, Size::of(pad.getMixedHighPad()[dim])}}};
  llvm::erase_if(whole.parts, [&](const Concatenation::Part &part) {
    return part.source == filler && part.length == Size(0);
  });
  return whole;
}

/// The length of a dimension, as a sum where its tensor was made with one.
static SizeSum getLengthAsSum(Value tensor, unsigned dim) {
  auto empty = tensor.getDefiningOp<tensor::EmptyOp>();
  return empty ? SizeSum::of(empty.getMixedSizes()[dim])
               : SizeSum(Size::of(tensor, dim));
}

static std::optional<Concatenation> matchInserts(tensor::InsertSliceOp last) {
  SmallVector<OpFoldResult> offsets = last.getMixedOffsets();
  unsigned along = llvm::find_if_not(offsets, isZeroInteger) - offsets.begin();
  if (along == offsets.size())
    return std::nullopt;
  SmallVector<tensor::InsertSliceOp> chain{last};
  while (auto insert =
             chain.back().getDest().getDefiningOp<tensor::InsertSliceOp>())
    chain.push_back(insert);
  Value base = chain.back().getDest();

  Concatenation whole{along, {}};
  SizeSum end;
  for (tensor::InsertSliceOp insert : llvm::reverse(chain)) {
    if (!insert.hasUnitStride() || insert.getDroppedDims().any())
      return std::nullopt;
    for (auto [dim, offset, size] :
         llvm::enumerate(insert.getMixedOffsets(), insert.getMixedSizes()))
      if (dim == along ? SizeSum::of(offset) != end
                       : SizeSum::of(size) != getLengthAsSum(base, dim))
        return std::nullopt;
    whole.parts.push_back(
        {insert.getSource(), Size::of(insert.getMixedSizes()[along])});
    end = end + SizeSum(whole.parts.back().length);
  }
  return end == getLengthAsSum(base, along) ? std::optional(whole)
                                            : std::nullopt;
}

std::optional<Concatenation> Concatenation::match(Value tensor) {
  if (auto pad = tensor.getDefiningOp<tensor::PadOp>())
    return matchPad(pad);
  if (auto insert = tensor.getDefiningOp<tensor::InsertSliceOp>())
    return matchInserts(insert);
  auto concat = tensor.getDefiningOp<tensor::ConcatOp>();
  if (!concat)
    return std::nullopt;
  Concatenation whole{static_cast<unsigned>(concat.getDim()), {}};
  for (Value input : concat.getInputs())
    whole.parts.push_back({input, Size::of(input, whole.dimension)});
  return whole;
}

std::optional<unsigned> Concatenation::findPart(tensor::ExtractSliceOp slice,
                                                unsigned along) const {
  if (!isOneInteger(slice.getMixedStrides()[along]))
    return std::nullopt;
  SizeSum offset = SizeSum::of(slice.getMixedOffsets()[along]), start;
  SizeSum length = SizeSum::of(slice.getMixedSizes()[along]);
  for (auto [number, part] : llvm::enumerate(parts)) {
    if (start == offset && SizeSum(part.length) == length)
      return number;
    start = start + SizeSum(part.length);
  }
  return std::nullopt;
}

bool Concatenation::areEqual(const Size &first, const Size &second) const {
  DenseMap<unsigned, SmallVector<Size>> spellings;
  for (const Part &part : parts)
    if (isa<TensorType>(part.source.getType()))
      for (auto [dim, size] : llvm::enumerate(Size::allOf(part.source)))
        if (dim != dimension)
          spellings[dim].push_back(size);
  return first == second || llvm::any_of(spellings, [&](const auto &entry) {
           return llvm::is_contained(entry.second, first) &&
                  llvm::is_contained(entry.second, second);
         });
}

LogicalResult softmax::resolveDimOfConcatenation(tensor::DimOp dim,
                                                 PatternRewriter &rewriter) {
  Operation *op = dim.getSource().getDefiningOp();
  std::optional<int64_t> asked = dim.getConstantIndex();
  if (!isa_and_present<tensor::ConcatOp, tensor::PadOp>(op) || !asked)
    return failure();
  std::optional<Concatenation> whole = Concatenation::match(dim.getSource());
  if (!whole)
    return failure();
  if (*asked != whole->dimension) {
    rewriter.replaceOpWithNewOp<tensor::DimOp>(dim, op->getOperand(0),
                                               dim.getIndex());
    return success();
  }
  Value total;
  for (const Concatenation::Part &part : whole->parts) {
    Value length = part.length.build(rewriter, dim.getLoc());
    total = total ? arith::AddIOp::create(rewriter, dim.getLoc(), total, length)
                  : length;
  }
  rewriter.replaceOp(dim, total);
  return success();
}
