#include "Elements.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

namespace {
/// A 16-bit binary float. APFloat would take minutes over 2^31 elements.
template <int FractionBits>
struct ShortFloat {
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  static constexpr uint16_t kSign = 0x8000;
  static constexpr uint16_t kInfinity = (2 * kBias + 1) << FractionBits;

  static double getPowerOfTwo(int exponent) {
    return bit_cast<double>(uint64_t(exponent + 1023) << 52);
  }

  // Both ways count units in the last place, so that subnormals and a carry
  // into the exponent need no case of their own.
  static double decode(uint16_t bits) {
    int magnitude = bits & ~kSign;
    int binade = std::max(magnitude >> FractionBits, 1);
    int units = magnitude - ((binade - 1) << FractionBits);
    double value = units * getPowerOfTwo(binade - kBias - FractionBits);
    if (magnitude >= kInfinity)
      value = magnitude == kInfinity ? INFINITY : NAN;
    return std::copysign(value, bits & kSign ? -1.0 : 1.0);
  }

  static uint16_t encode(double value) {
    if (std::isnan(value))
      return kInfinity | 1 << (FractionBits - 1);
    double magnitude = std::min(std::abs(value), getPowerOfTwo(kBias + 1));
    int exponent = int(bit_cast<uint64_t>(magnitude) >> 52) - 1023;
    int binade = std::max(exponent + kBias, 1);
    double units = magnitude * getPowerOfTwo(kBias + FractionBits - binade);
    int rounded = int((units + 0x1p52) - 0x1p52);
    return (std::signbit(value) ? kSign : 0) |
           (((binade - 1) << FractionBits) + rounded);
  }
};

using Half = ShortFloat<10>;
using BFloat = ShortFloat<7>;
} // namespace

double runner::loadNumber(ElementType type, const char *address) {
  switch (type) {
  case ElementType::F16:
    return Half::decode(loadAs<uint16_t>(address));
  case ElementType::BF16:
    return BFloat::decode(loadAs<uint16_t>(address));
  case ElementType::F32:
    return loadAs<float>(address);
  case ElementType::F64:
    return loadAs<double>(address);
  default:
    return double(loadInteger(type, address));
  }
}

int64_t runner::loadInteger(ElementType type, const char *address) {
  switch (getByteSize(type)) {
  case 1:
    return loadAs<int8_t>(address);
  case 2:
    return loadAs<int16_t>(address);
  case 4:
    return loadAs<int32_t>(address);
  default:
    return loadAs<int64_t>(address);
  }
}

void runner::storeFloats(ElementType type, char *address,
                         ArrayRef<double> values) {
  auto storeAll = [&](auto encode) {
    for (size_t i = 0; i < values.size(); ++i)
      storeAs(address + i * sizeof(encode(0)), encode(values[i]));
  };
  switch (type) {
  case ElementType::F16:
    return storeAll([](double value) { return Half::encode(value); });
  case ElementType::BF16:
    return storeAll([](double value) { return BFloat::encode(value); });
  case ElementType::F32:
    return storeAll([](double value) { return float(value); });
  default:
    return storeAll([](double value) { return value; });
  }
}

void runner::storeFloat(ElementType type, char *address, double value) {
  storeFloats(type, address, value);
}

void runner::storeInteger(ElementType type, char *address, int64_t value) {
  static_assert(endianness::native == endianness::little);
  std::memcpy(address, &value, getByteSize(type));
}

double runner::roundTo(ElementType type, double value) {
  char element[sizeof(double)];
  storeFloat(type, element, value);
  return loadNumber(type, element);
}

int64_t runner::getMinInteger(ElementType type) {
  return type == ElementType::I1 ? 0 : minIntN(8 * getByteSize(type));
}

int64_t runner::getMaxInteger(ElementType type) {
  return type == ElementType::I1 ? 1 : maxIntN(8 * getByteSize(type));
}
