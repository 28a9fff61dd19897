//===- FloatFormats.cpp - Float operands in every format ------------------===//

#include "Ops/FloatFormats.h"

#include <cfloat>
#include <cmath>

using namespace cudasim;

namespace {

struct Half {
  static constexpr float smallestNormal = 0x1p-14F;
  static float widen(uint16_t bits) { return bitCast<_Float16>(bits); }
  static uint16_t nearest(float x) { return bitCast<uint16_t>(_Float16(x)); }
};

struct BFloat {
  static float widen(uint16_t bits) {
    return bitCast<float>(uint32_t(bits) << 16);
  }
  static uint16_t nearest(float x) {
    auto bits = bitCast<uint32_t>(x);
    return (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  }
};

} // namespace

FloatFormat cudasim::takeFloatFormat(Decoder &d, Type type) {
  FloatFormat format{type, d.take("ftz"), d.take("sat")};
  std::string_view mode = d.takeAny({"rn", "rz", "rm", "rp"});
  format.rounding = mode == "rz"   ? FE_TOWARDZERO
                    : mode == "rm" ? FE_DOWNWARD
                    : mode == "rp" ? FE_UPWARD
                                   : FE_TONEAREST;
  if (type.bits == 32 && type.count == 2)
    d.requireTarget(100);
  return format;
}

template <typename Format>
static uint16_t narrow(float x, int rounding) {
  uint16_t bits = Format::nearest(x);
  float error = std::fabs(Format::widen(bits)) - std::fabs(x);
  bool roundsAway = rounding == (x < 0 ? FE_DOWNWARD : FE_UPWARD);
  if (rounding != FE_TONEAREST)
    bits += roundsAway ? int(error < 0) : -int(error > 0);
  return x != x ? 0x7FFF : bits;
}

/// Keeps inexactness in the last bit, so that a second rounding to a narrower
/// format gives what a single one would.
static float roundToOdd(double x) {
  auto nearest = float(x);
  auto bits = bitCast<uint32_t>(nearest);
  bits -= std::fabs(nearest) > std::fabs(x);
  return bitCast<float>(bits | (nearest != x));
}

template <typename T>
static Reg<T> flush(Decoder &d, Type type, Reg<T> value, Reg<T> result) {
  T limit = type.bits == 64                               ? T(DBL_MIN)
            : type.bits == 16 && type.kind == Type::Float ? Half::smallestNormal
                                                          : FLT_MIN;
  return d.map(
      result,
      [=](T x) { return std::fabs(x) < limit ? std::copysign(T(0), x) : x; },
      value);
}

template <typename To, typename From>
static Reg<To> convert(Decoder &d, Reg<From> value) {
  if constexpr (std::is_same_v<To, From>)
    return value;
  else
    return d.map(d.temporary<To>(), [](From x) { return To(x); }, value);
}

template <typename Format>
static Reg<float> readHalf(Decoder &d, uint32_t row, unsigned part) {
  return d.map(
      d.temporary<float>(),
      [=](uint32_t word) { return Format::widen(word >> (16 * part)); },
      Reg<uint32_t>{row});
}

template <typename T>
Reg<T> cudasim::readFloat(Decoder &d, FloatFormat format, uint32_t row,
                          unsigned part) {
  Type type = format.type;
  Reg<T> value;
  if (type.bits == 64)
    value = convert<T>(d, Reg<double>{row});
  else if (type.bits == 32)
    value = convert<T>(d, Reg<float>{row + part});
  else if (type.kind == Type::BFloat)
    value = convert<T>(d, readHalf<BFloat>(d, row, part));
  else
    value = convert<T>(d, readHalf<Half>(d, row, part));
  return format.flushes ? flush(d, type, value, d.temporary<T>()) : value;
}

template <typename Format>
static void writeHalf(Decoder &d, int rounding, Reg<uint32_t> word,
                      Reg<float> value, unsigned part) {
  d.map(
      word,
      [=](uint32_t old, float x) {
        uint32_t bits = narrow<Format>(x, rounding);
        return part ? (old & 0xFFFF) | bits << 16 : bits;
      },
      word, value);
}

template <typename T>
void cudasim::writeFloat(Decoder &d, FloatFormat format, uint32_t row,
                         Reg<T> value, unsigned part) {
  Type type = format.type;
  if (format.saturates)
    value = d.map(
        d.temporary<T>(), [](T x) { return x > 1 ? 1 : (x > 0 ? x : 0); },
        value);
  if (format.flushes)
    value = flush(d, type, value, d.temporary<T>());

  if (type.bits == 64)
    return d.copy(row, convert<double>(d, value).row, 64);
  if (type.bits == 32)
    return withRounding(d, format.rounding, [&] {
      d.map(
          Reg<float>{row + part}, [](T x) { return canonical(float(x)); },
          value);
    });
  Reg<float> single{value.row};
  if constexpr (std::is_same_v<T, double>)
    single =
        d.map(d.temporary<float>(), [](T x) { return roundToOdd(x); }, value);
  if (type.kind == Type::BFloat)
    writeHalf<BFloat>(d, format.rounding, {row}, single, part);
  else
    writeHalf<Half>(d, format.rounding, {row}, single, part);
}

template Reg<float> cudasim::readFloat(Decoder &, FloatFormat, uint32_t,
                                       unsigned);
template Reg<double> cudasim::readFloat(Decoder &, FloatFormat, uint32_t,
                                        unsigned);
template void cudasim::writeFloat(Decoder &, FloatFormat, uint32_t, Reg<float>,
                                  unsigned);
template void cudasim::writeFloat(Decoder &, FloatFormat, uint32_t, Reg<double>,
                                  unsigned);
