#include "Layout.h"

#include "Messages.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

Error runner::checkLimits(ArrayRef<int64_t> shape) {
  if (shape.size() > SOFTMAX_RT_MAX_RANK)
    return makeError("its rank is {0}, but the limit is {1}", shape.size(),
                     int(SOFTMAX_RT_MAX_RANK));
  // A size of 0 must not hide the others, whose product is still a stride.
  uint64_t elements = 1;
  for (int64_t size : shape)
    elements = SaturatingMultiply<uint64_t>(elements, size ? size : 1);
  if (elements > uint64_t(kMaxElements))
    return makeError("its shape is past the limit of 2^{0} elements",
                     Log2_64(kMaxElements));
  return Error::success();
}

int64_t Layout::getNumElements() const { return product_of(type.shape); }

int64_t Layout::getLineLength() const {
  if (type.shape.empty())
    return 1;
  return transposed ? type.shape.front() : type.shape.back();
}

int64_t Layout::getNumLines() const {
  int64_t elements = getNumElements();
  return elements ? elements / getLineLength() : 0;
}

int64_t Layout::getBytes() const {
  int64_t gaps = std::max<int64_t>(getNumLines() - 1, 0);
  return (offset + getNumElements() + gaps * pad) * getElementBytes();
}

SoftmaxRtBuffer Layout::getBuffer(char *memory) const {
  SoftmaxRtBuffer buffer = {};
  buffer.data = memory + offset * getElementBytes();
  size_t rank = type.shape.size();
  int64_t stride = 1;
  for (size_t step = 0; step < rank; ++step) {
    size_t axis = transposed ? step : rank - 1 - step;
    buffer.sizes[axis] = type.shape[axis];
    buffer.strides[axis] = stride;
    stride *= std::max<int64_t>(type.shape[axis], 1) + (step == 0 ? pad : 0);
  }
  return buffer;
}
