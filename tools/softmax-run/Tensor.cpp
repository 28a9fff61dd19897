#include "Tensor.h"

#include <algorithm>
#include <cstring>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

Expected<Tensor> Tensor::create(const Layout &layout, Fill fill) {
  auto memory = GuardedMemory::create(layout.getBytes(), layout.fit);
  if (!memory)
    return memory.takeError();
  Tensor tensor;
  tensor.layout = layout;
  tensor.memory = std::move(*memory);
  tensor.fill = fill;
  MutableArrayRef<char> pages = tensor.memory->getPages();
  std::memset(pages.data(), int(fill), pages.size());
  return tensor;
}

Tensor Tensor::getView(const Layout &other) const {
  Tensor view = *this;
  view.layout = other;
  return view;
}

Tensor Tensor::getTransposed() const {
  Layout other = layout;
  other.transposed = !other.transposed;
  std::reverse(other.type.shape.begin(), other.type.shape.end());
  std::reverse(other.strides.begin(), other.strides.end());
  return getView(other);
}

void Tensor::forEachRun(int64_t first, int64_t count,
                        function_ref<void(char *, int64_t)> visit) const {
  SoftmaxRtBuffer buffer = getBuffer();
  int64_t elementBytes = layout.getElementBytes();
  int64_t runLength = 1;
  for (size_t axis = layout.type.shape.size();
       axis-- > 0 &&
       (buffer.sizes[axis] == 1 || buffer.strides[axis] == runLength);)
    runLength *= buffer.sizes[axis];
  for (int64_t index = first, end = first + count; index < end;) {
    int64_t position = 0;
    int64_t rest = index;
    for (size_t axis = layout.type.shape.size(); axis-- > 0;) {
      position += rest % buffer.sizes[axis] * buffer.strides[axis];
      rest /= buffer.sizes[axis];
    }
    int64_t length = std::min(runLength - index % runLength, end - index);
    visit(static_cast<char *>(buffer.data) + position * elementBytes,
          length * elementBytes);
    index += length;
  }
}

void Tensor::read(int64_t first, int64_t count, char *elements) const {
  forEachRun(first, count, [&](char *address, int64_t bytes) {
    elements = std::copy_n(address, bytes, elements);
  });
}

void Tensor::write(int64_t first, int64_t count, const char *elements) const {
  forEachRun(first, count, [&](char *address, int64_t bytes) {
    std::copy_n(elements, bytes, address);
    elements += bytes;
  });
}

bool Tensor::areGapsIntact() const {
  ArrayRef<char> pages = memory->getPages();
  const char *gap = pages.begin();
  bool intact = true;
  auto checkUpTo = [&](const char *address, int64_t elementBytes) {
    intact &= std::all_of(gap, address,
                          [&](char byte) { return byte == char(fill); });
    gap = address + elementBytes;
  };
  getView(layout.sortByAddress()).forEachRun(0, getNumElements(), checkUpTo);
  checkUpTo(pages.end(), 0);
  return intact;
}
