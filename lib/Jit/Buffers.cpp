#include "Buffers.h"

#include "softmax/Conversion/Passes.h"

#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::softmax;
using llvm::Error;

template <typename... Ts>
static Error fail(const char *format, Ts &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Ts>(values)...).str());
}

static std::string formatSizes(ArrayRef<int64_t> sizes) {
  return llvm::formatv("{0:$[x]}",
                       llvm::make_range(sizes.begin(), sizes.end()));
}

static std::string nameBuffer(const Signature &signature, size_t buffer) {
  size_t arguments = signature.arguments.size();
  return buffer < arguments
             ? "argument " + std::to_string(buffer + 1)
             : "result " + std::to_string(buffer - arguments + 1);
}

Error softmax::checkArguments(const Signature &signature,
                              ArrayRef<SoftmaxRtBuffer> arguments) {
  if (arguments.size() != signature.arguments.size())
    return fail("'{0}' takes {1} arguments, but was given {2}", signature.name,
                signature.arguments.size(), arguments.size());
  for (auto [number, type, buffer] :
       llvm::enumerate(signature.arguments, arguments)) {
    ArrayRef<int64_t> sizes(buffer.sizes, type.shape.size());
    for (auto [size, expected] : llvm::zip(sizes, type.shape))
      if (size < 0 || (expected != ValueType::kDynamic && size != expected))
        return fail("argument {0} has shape {1}, but '{2}' takes {3}",
                    number + 1, formatSizes(sizes), signature.name, type.str());
    if (!fitsElementLimit(sizes))
      return fail("argument {0} has shape {1}, over the limit of 2^40 elements",
                  number + 1, formatSizes(sizes));
  }
  return Error::success();
}

Error softmax::checkResult(unsigned number, const SoftmaxRtBuffer &result,
                           ArrayRef<int64_t> sizes) {
  ArrayRef<int64_t> given(result.sizes, sizes.size());
  if (given != sizes)
    return fail(
        "the buffer for result {0} has shape {1}, but the result has {2}",
        number + 1, formatSizes(given), formatSizes(sizes));
  if (llvm::is_contained(sizes, 0))
    return Error::success();

  SmallVector<std::pair<int64_t, int64_t>> dimensions;
  for (auto [size, stride] : llvm::zip(sizes, result.strides))
    if (size > 1)
      dimensions.emplace_back(std::abs(stride), size);
  llvm::sort(dimensions);
  int64_t reach = 0;
  for (auto [stride, size] : dimensions) {
    if (stride <= reach)
      return fail(
          "the buffer for result {0} has strides that overlap its own elements",
          number + 1);
    reach += stride * (size - 1);
  }
  return Error::success();
}

namespace {
/// The bytes that a tensor's elements lie among.
struct Footprint {
  Footprint(const ValueType &type, const SoftmaxRtBuffer &buffer)
      : buffer(buffer), rank(type.shape.size()),
        bytes(getByteSize(type.element)),
        begin(reinterpret_cast<intptr_t>(buffer.data)), end(begin + bytes),
        isEmpty(!type.isTensor) {
    for (size_t dim = 0; dim < rank; ++dim) {
      int64_t reach = (buffer.sizes[dim] - 1) * buffer.strides[dim] * bytes;
      (reach < 0 ? begin : end) += reach;
      isEmpty |= buffer.sizes[dim] == 0;
    }
  }

  bool isSame(const Footprint &other) const {
    bool same = buffer.data == other.buffer.data && rank == other.rank &&
                bytes == other.bytes;
    for (size_t dim = 0; same && dim < rank; ++dim)
      same = buffer.sizes[dim] == other.buffer.sizes[dim] &&
             (buffer.sizes[dim] == 1 ||
              buffer.strides[dim] == other.buffer.strides[dim]);
    return same;
  }

  /// The bytes covered by the dimensions whose steps are not whole `period`s.
  int64_t getWidthWithin(int64_t period) const {
    int64_t width = bytes;
    for (size_t dim = 0; dim < rank; ++dim)
      if (int64_t step = std::abs(buffer.strides[dim]) * bytes;
          step % period != 0)
        width += step * (buffer.sizes[dim] - 1);
    return width;
  }

  bool mayOverlap(const Footprint &other) const {
    if (isEmpty || other.isEmpty || end <= other.begin || other.end <= begin)
      return false;
    // Different columns of one matrix interleave, but share nothing.
    for (size_t dim = 0; dim < rank; ++dim) {
      int64_t period = std::abs(buffer.strides[dim]) * bytes;
      if (period == 0)
        continue;
      int64_t gap = llvm::mod(other.begin - begin, period);
      if (gap >= getWidthWithin(period) &&
          gap + other.getWidthWithin(period) <= period)
        return false;
    }
    return true;
  }

  const SoftmaxRtBuffer &buffer;
  size_t rank;
  int64_t bytes, begin, end;
  bool isEmpty;
};
} // namespace

Error softmax::findAliases(const Signature &signature,
                           ArrayRef<SoftmaxRtBuffer> buffers,
                           SmallVectorImpl<int> &aliases) {
  size_t arguments = signature.arguments.size();
  auto name = [&](size_t buffer) { return nameBuffer(signature, buffer); };
  SmallVector<Footprint, kUsualBuffers> footprints;
  for (auto [number, buffer] : llvm::enumerate(buffers)) {
    const Footprint &own =
        footprints.emplace_back(signature.getBuffer(number), buffer);
    bool needsData = !own.isEmpty || !signature.getBuffer(number).isTensor;
    if (needsData && (!buffer.data || (reinterpret_cast<intptr_t>(buffer.data) &
                                       (own.bytes - 1)) != 0))
      return fail("{0} is null or not aligned to its elements", name(number));
    if (number < arguments)
      continue;

    int &alias = aliases.emplace_back(kNoArgument);
    for (size_t earlier = 0; earlier < number; ++earlier) {
      if (!own.mayOverlap(footprints[earlier]))
        continue;
      if (earlier >= arguments || !own.isSame(footprints[earlier]))
        return fail("{0} overlaps {1}; a result may share memory only by being "
                    "exactly an argument",
                    name(number), name(earlier));
      alias =
          alias == kNoArgument ? static_cast<int>(earlier) : kSeveralArguments;
    }
  }
  return Error::success();
}

static bool hasLayout(const SoftmaxRtBuffer &buffer, MemRefType type) {
  ArrayRef<int64_t> sizes(buffer.sizes, type.getRank());
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  if (type.getLayout().isIdentity())
    strides.assign(Layout::dense(sizes).strides);
  return llvm::is_contained(sizes, 0) ||
         llvm::all_of(llvm::seq(sizes.size()), [&](size_t dim) {
           return sizes[dim] == 1 || ShapedType::isDynamic(strides[dim]) ||
                  strides[dim] == buffer.strides[dim];
         });
}

Error softmax::checkLayouts(func::FuncOp source, const Signature &signature,
                            ArrayRef<SoftmaxRtBuffer> buffers,
                            ArrayRef<int> aliases) {
  for (auto [number, type] : llvm::enumerate(getParameterTypes(source)))
    if (auto memref = dyn_cast<MemRefType>(type);
        memref && !hasLayout(buffers[number], memref))
      return fail(
          "{0} has the strides {1}, but this IR was lowered for {2}",
          nameBuffer(signature, number),
          formatSizes(ArrayRef(buffers[number].strides, memref.getRank())),
          type);
  for (auto [number, alias] : llvm::enumerate(aliases)) {
    Attribute allowed = source.getResultAttr(number, kInPlaceAttribute);
    auto argument = dyn_cast_or_null<IntegerAttr>(allowed);
    if (alias != kNoArgument &&
        (argument ? argument.getValue() != alias : !allowed))
      return fail("result {0} lies over an argument, but this IR was lowered "
                  "for a buffer of its own",
                  number + 1);
  }
  return Error::success();
}

BufferLayout::BufferLayout(const ValueType &type, const SoftmaxRtBuffer &buffer)
    : Layout(dense({buffer.sizes, type.shape.size()})) {
  ArrayRef<int64_t> sizes(buffer.sizes, type.shape.size());
  address = reinterpret_cast<intptr_t>(buffer.data) / getByteSize(type.element);
  if (llvm::is_contained(sizes, 0))
    return;

  // A stride says nothing where the size is 1.
  int unit = -1;
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    isDense &= size == 1 || buffer.strides[dim] == strides[dim];
    if (size > 1 && buffer.strides[dim] == 1)
      unit = static_cast<int>(dim);
  }
  isDense &= unit == -1 || unit == unitDimension;
  if (isDense)
    return;
  unitDimension = unit;
  strides.assign(buffer.strides, buffer.strides + sizes.size());
}
