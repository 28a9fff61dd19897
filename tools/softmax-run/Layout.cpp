#include "Layout.h"

#include "Messages.h"

#include "llvm/ADT/STLExtras.h"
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
  if (elements > uint64_t(SOFTMAX_RT_MAX_ELEMENTS))
    return makeError("its shape is past the limit of 2^{0} elements",
                     Log2_64(SOFTMAX_RT_MAX_ELEMENTS));
  return Error::success();
}

int64_t Layout::getNumElements() const { return product_of(type.shape); }

SmallVector<int64_t, 4> Layout::getStrides() const {
  if (!strides.empty())
    return strides;
  size_t rank = type.shape.size();
  SmallVector<int64_t, 4> derived(rank);
  int64_t stride = 1;
  for (size_t step = 0; step < rank; ++step) {
    size_t axis = transposed ? step : rank - 1 - step;
    derived[axis] = stride;
    stride *= std::max<int64_t>(type.shape[axis], 1) + (step == 0 ? pad : 0);
  }
  return derived;
}

int64_t Layout::getBytes() const {
  if (getNumElements() == 0)
    return offset * getElementBytes();
  uint64_t elements = offset + 1;
  for (auto [size, stride] : zip(type.shape, getStrides()))
    elements =
        SaturatingMultiplyAdd<uint64_t>(size - 1, std::abs(stride), elements);
  // Past any machine's memory, and still safe to add up.
  return int64_t(std::min(elements, uint64_t(1) << 56)) * getElementBytes();
}

SoftmaxRtBuffer Layout::getBuffer(char *memory) const {
  SoftmaxRtBuffer buffer = {};
  copy(type.shape, buffer.sizes);
  copy(getStrides(), buffer.strides);
  uint64_t origin = offset;
  for (auto [size, stride] : zip(type.shape, strides))
    if (stride < 0 && getNumElements() != 0)
      origin += uint64_t(size - 1) * uint64_t(-stride);
  buffer.data = memory + origin * getElementBytes();
  return buffer;
}

Layout Layout::sortByAddress() const {
  SmallVector<std::pair<int64_t, int64_t>> dimensions;
  for (auto [size, stride] : zip(type.shape, getStrides()))
    dimensions.emplace_back(std::abs(stride), size);
  sort(dimensions, std::greater<>());
  Layout sorted = *this;
  sorted.strides = to_vector<4>(make_first_range(dimensions));
  copy(make_second_range(dimensions), sorted.type.shape.begin());
  return sorted;
}
