#include "Tensors.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::softmax;

template <typename... Ts>
[[gnu::cold, gnu::noinline]] static Error fail(const char *format,
                                               Ts... values) {
  return createStringError(formatv(format, values...).str());
}

static DLDataType getDataType(ElementType type) {
  uint8_t code = type == ElementType::BF16 ? uint8_t(kDLBfloat)
                 : type == ElementType::I1 ? uint8_t(SOFTMAX_DL_BOOL)
                 : isFloat(type)           ? uint8_t(kDLFloat)
                                           : uint8_t(kDLInt);
  return {code, static_cast<uint8_t>(8 * getByteSize(type)), 1};
}

static bool operator==(DLDataType left, DLDataType right) {
  return left.code == right.code && left.bits == right.bits &&
         left.lanes == right.lanes;
}

/// As NumPy and PyTorch name it.
static std::string describe(DLDataType type) {
  constexpr std::array<const char *, 7> kCodes = {
      "int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  if (type.code >= kCodes.size())
    return formatv("DLPack's code {0}", unsigned(type.code));
  std::string name = kCodes[type.code];
  if (type.code != SOFTMAX_DL_BOOL || type.bits != 8)
    name += std::to_string(type.bits);
  return type.lanes == 1 ? name : name + "x" + std::to_string(type.lanes);
}

/// A caller's value may be none of the enumerators that this DLPack has.
static int getKind(const DLDevice &device) {
  int kind;
  std::memcpy(&kind, &device.device_type, sizeof(kind));
  return kind;
}

static std::string describe(const DLDevice &device) {
  if (getKind(device) == kDLCPU || getKind(device) == kDLCUDAHost)
    return "the CPU";
  if (getKind(device) == kDLCUDA || getKind(device) == kDLCUDAManaged)
    return formatv("cuda:{0}", device.device_id);
  return formatv("a device of DLPack's type {0}", getKind(device));
}

static bool isReachable(const DLDevice &memory, const DLDevice &from) {
  int kind = getKind(memory);
  if (from.device_type == kDLCPU)
    return kind == kDLCPU || kind == kDLCUDAHost;
  return kind == kDLCUDAManaged ||
         (kind == kDLCUDA && memory.device_id == from.device_id);
}

SoftmaxType mlir::softmax::describeType(const ValueType &type) {
  static_assert(ValueType::kDynamic == SOFTMAX_DYNAMIC);
  SoftmaxType described{getDataType(type.element),
                        !type.isTensor,
                        static_cast<int32_t>(type.shape.size()),
                        {}};
  copy(type.shape, described.shape);
  return described;
}

static void *getAddress(const DLTensor &tensor) {
  return tensor.data ? static_cast<char *>(tensor.data) + tensor.byte_offset
                     : nullptr;
}

static Error refuseType(const DLTensor &tensor, const ValueType &type) {
  return fail("has elements of {0}, but must be {1}", describe(tensor.dtype),
              type.str());
}

static int64_t roundToBits(double value, ElementType type) {
  if (type == ElementType::F32)
    return bit_cast<int32_t>(static_cast<float>(value));
  APFloat narrow(value);
  bool losesInfo = false;
  narrow.convert(type == ElementType::F16 ? APFloat::IEEEhalf()
                                          : APFloat::BFloat(),
                 APFloat::rmNearestTiesToEven, &losesInfo);
  return narrow.bitcastToAPInt().getSExtValue();
}

/// Leaves the value in the first bytes of `bits`.
static Error readScalar(const DLTensor &tensor, const ValueType &type,
                        int64_t &bits) {
  static_assert(endianness::native == endianness::little);
  if (!isReachable(tensor.device, {kDLCPU, 0}))
    return fail("is a scalar, so it must be on the CPU, not on {0}",
                describe(tensor.device));
  if (!tensor.data)
    return fail("is null");
  bool isExact = tensor.dtype == getDataType(type.element);
  ElementType widest =
      isFloat(type.element) ? ElementType::F64 : ElementType::I64;
  if (!isExact && !(tensor.dtype == getDataType(widest)))
    return refuseType(tensor, type);

  std::memcpy(&bits, getAddress(tensor), tensor.dtype.bits / 8);
  if (isExact)
    return Error::success();
  if (isFloat(type.element))
    bits = roundToBits(bit_cast<double>(bits), type.element);
  else if (type.element == ElementType::I1
               ? !isUInt<1>(bits)
               : !isIntN(8 * getByteSize(type.element), bits))
    return fail("is {0}, which an {1} cannot hold", bits, type.str());
  return Error::success();
}

static Error readLayout(const DLTensor &tensor, SoftmaxRtBuffer &buffer) {
  // Far past any memory, and far enough from 2^63 for sums of byte offsets.
  constexpr int64_t kMaxReach = int64_t(1) << 54;
  if (tensor.ndim != 0 && !tensor.shape)
    return fail("has a null shape");
  int64_t dense = 1;
  for (int dim = tensor.ndim; dim-- > 0;) {
    int64_t size = tensor.shape[dim];
    if (size < 0)
      return fail("has the negative size {0}", size);
    int64_t stride = tensor.strides && size > 1 ? tensor.strides[dim] : dense;
    int64_t reach = 0;
    if (MulOverflow(dense, std::max<int64_t>(size, 1), dense) ||
        dense > SOFTMAX_RT_MAX_ELEMENTS)
      return fail("has more elements than the limit of 2^40");
    if (MulOverflow(size, stride, reach) || reach > kMaxReach ||
        reach < -kMaxReach)
      return fail("has the stride {0}, which reaches past any memory", stride);
    buffer.sizes[dim] = size;
    buffer.strides[dim] = stride;
  }
  return Error::success();
}

static Error readTensor(const DLTensor &tensor, const ValueType &type,
                        const std::optional<DLDevice> &device,
                        SoftmaxRtBuffer &buffer) {
  if (!(tensor.dtype == getDataType(type.element)))
    return refuseType(tensor, type);
  if (device && !isReachable(tensor.device, *device))
    return fail("is on {0}, but the program runs on {1}",
                describe(tensor.device), describe(*device));
  buffer.data = getAddress(tensor);
  return readLayout(tensor, buffer);
}

CallBuffers::CallBuffers(const Signature &signature,
                         std::optional<DLDevice> device)
    : signature(signature), device(device) {
  scalars.resize_for_overwrite(signature.arguments.size());
}

Error CallBuffers::add(const DLTensor *tensors, size_t count, size_t expected,
                       const char *kind) {
  if (!tensors)
    count = 0;
  if (count != expected)
    return fail("'{0}' has {1} {2}{3}, but was given {4}", signature.name,
                expected, kind, expected == 1 ? "" : "s", count);
  size_t first = buffers.size();
  buffers.resize_for_overwrite(first + count);
  auto read = [&](const DLTensor &tensor, size_t number) -> Error {
    const ValueType &type = signature.getBuffer(number);
    if (tensor.ndim != static_cast<int>(type.shape.size()))
      return fail("has rank {0}, but must be {1}", tensor.ndim, type.str());
    if (type.isTensor)
      return readTensor(tensor, type, device, buffers[number]);
    buffers[number].data = &scalars[number];
    return readScalar(tensor, type, scalars[number]);
  };
  for (size_t index = 0; index < count; ++index)
    if (Error error = read(tensors[index], first + index))
      return fail("{0} {1} {2}", kind, index + 1, toString(std::move(error)));
  return Error::success();
}

Error CallBuffers::addArguments(const DLTensor *tensors, size_t count) {
  return add(tensors, count, signature.arguments.size(), "argument");
}

Error CallBuffers::addResults(const DLTensor *tensors, size_t count) {
  return add(tensors, count, signature.results.size(), "result");
}
