#include "Tensor.h"

#include <algorithm>
#include <cstring>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static constexpr int64_t kCacheLineBytes = 64;

Expected<Tensor> Tensor::create(const Layout &layout, Fill fill) {
  auto memory = GuardedMemory::create(layout.getBytes(),
                                      layout.tight ? 1 : kCacheLineBytes);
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
  return getView(other);
}

void Tensor::forEachRun(int64_t first, int64_t count,
                        function_ref<void(char *, int64_t)> visit) const {
  SoftmaxRtBuffer buffer = getBuffer();
  int64_t elementBytes = layout.getElementBytes();
  int64_t runLength = layout.transposed ? 1
                      : layout.pad      ? layout.getLineLength()
                                        : getNumElements();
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
  auto isIntact = [&](const char *begin, const char *end) {
    return std::all_of(begin, end,
                       [&](char byte) { return byte == char(fill); });
  };
  const char *data = static_cast<char *>(getBuffer().data);
  int64_t gapBytes = layout.pad * layout.getElementBytes();
  int64_t pitch = layout.getLineLength() * layout.getElementBytes() + gapBytes;
  int64_t lines = layout.pad ? layout.getNumLines() : 0;
  for (int64_t line = 1; line < lines; ++line)
    if (!isIntact(data + line * pitch - gapBytes, data + line * pitch))
      return false;
  ArrayRef<char> pages = memory->getPages();
  return isIntact(pages.begin(), data) &&
         isIntact(memory->data() + layout.getBytes(), pages.end());
}
