#include "Support/StridedView.h"

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

bool softmax::hasUnitStride(Value memref, unsigned dimension) {
  return cast<MemRefType>(memref.getType())
             .getStridesAndOffset()
             .first[dimension] == 1;
}

StridedView::StridedView(CodeBuilder &b, Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  auto known = [&](OpFoldResult value) {
    std::optional<int64_t> constant = getConstantIntValue(value);
    return constant ? b.index(*constant) : cast<Value>(value);
  };

  // The view starts at the lowest address, which negative strides put before
  // index 0. A dense buffer has none.
  origin = b.index(0);
  Value last = b.index(0);
  for (auto [size, stride] : llvm::zip(metadata.getConstifiedMixedSizes(),
                                       metadata.getConstifiedMixedStrides())) {
    strides.push_back(known(stride));
    Value reach = b.mul(b.add(known(size), -1), strides.back());
    last = b.add(last, b.max(reach, b.index(0)));
    if (!type.getLayout().isIdentity())
      origin = b.sub(origin, b.min(reach, b.index(0)));
  }
  Value offset = b.sub(known(metadata.getConstifiedMixedOffset()), origin);
  Value size = b.add(b.add(origin, last), 1);
  flat = memref::ReinterpretCastOp::create(
      b, metadata.getBaseBuffer(), getAsOpFoldResult(offset),
      ArrayRef<OpFoldResult>{size}, ArrayRef<OpFoldResult>{b.getIndexAttr(1)});
  Value bytes = memref::ExtractAlignedPointerAsIndexOp::create(b, memref);
  address = b.add(b.div(bytes, getByteSize(type.getElementType())), offset);
}

Value StridedView::getOffset(CodeBuilder &b, ValueRange indices) const {
  Value offset = origin;
  for (auto [index, stride] : llvm::zip(indices, strides))
    offset = b.add(offset, b.mul(index, stride));
  return offset;
}
