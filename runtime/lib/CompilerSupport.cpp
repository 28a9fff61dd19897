// What LLVM calls to round a scalar to bf16, which libgcc has only from GCC 13.

#include "softmax/Runtime.h"

#include <cmath>
#include <cstring>

static uint32_t getBits(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

/// A bf16 is returned in the low half of the register that a float would be.
static float roundBits(uint32_t bits) {
  bool isNan = (bits & 0x7FFFFFFF) > 0x7F800000;
  bits = isNan ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  float result;
  std::memcpy(&result, &bits, sizeof(result));
  return result;
}

// NOLINTBEGIN(readability-identifier-naming)
[[gnu::weak]] float __truncsfbf2(float value) {
  return roundBits(getBits(value));
}

/// Rounding first to an odd float keeps the second rounding right.
[[gnu::weak]] float __truncdfbf2(double value) {
  auto nearest = static_cast<float>(value);
  uint32_t towardZero =
      getBits(nearest) - (std::abs(nearest) > std::abs(value));
  return roundBits(towardZero | (nearest != value));
}
// NOLINTEND(readability-identifier-naming)
