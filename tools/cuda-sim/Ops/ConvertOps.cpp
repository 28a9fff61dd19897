//===- ConvertOps.cpp - cvt -----------------------------------------------===//

#include "Ops/FloatFormats.h"
#include "Ops/Ops.h"

#include <algorithm>
#include <cmath>

using namespace cudasim;

/// The low bits of `value`, extended to 64 as `type` says.
static uint64_t extend(uint64_t value, Type type) {
  uint64_t sign = uint64_t(1) << (type.bits - 1);
  uint64_t low = value & (2 * sign - 1);
  return type.isSigned() ? (low ^ sign) - sign : low;
}

static uint64_t highest(Type type) {
  return ~uint64_t(0) >> (64 - type.bits + type.isSigned());
}

static int64_t lowest(Type type) {
  return type.isSigned() ? int64_t(~highest(type)) : 0;
}

static uint32_t sourceRow(Decoder &d, size_t index, Type type) {
  return d.sourceRow(d.operand(index), type.totalBits(), Fit::OrWider);
}

static uint32_t resultRow(Decoder &d, Type type) {
  return d.resultRow(d.operand(0), type.totalBits(),
                     type.isFloat() ? Fit::Exact : Fit::OrWider);
}

static Reg<uint64_t> readInteger(Decoder &d, Type type) {
  uint32_t row = sourceRow(d, 1, type);
  if (type.bits == 64)
    return {row};
  return d.map(
      d.temporary<uint64_t>(), [=](uint32_t x) { return extend(x, type); },
      Reg<uint32_t>{row});
}

/// A register wider than the type receives the extended value.
static void writeInteger(Decoder &d, Type type, Reg<uint64_t> value) {
  unsigned registerBits = d.registerBits(d.operand(0));
  if (registerBits > type.bits)
    value = d.map(
        d.temporary<uint64_t>(), [=](uint64_t x) { return extend(x, type); },
        value);
  d.copy(resultRow(d, type), value.row, registerBits);
}

static void convertIntegerToInteger(Decoder &d, Type to, Type from) {
  Reg<uint64_t> value = readInteger(d, from);
  if (d.take("sat"))
    value = d.map(
        d.temporary<uint64_t>(),
        [=](uint64_t x) {
          if (from.isSigned() && int64_t(x) < 0)
            return uint64_t(std::max(int64_t(x), lowest(to)));
          return std::min(x, highest(to));
        },
        value);
  writeInteger(d, to, value);
}

template <typename T>
static void convertIntegerToFloat(Decoder &d, Type to, Type from) {
  FloatFormat format = takeFloatFormat(d, to);
  Reg<uint64_t> integer = readInteger(d, from);
  Reg<T> value = d.temporary<T>();
  withRounding(d, format.rounding, [&] {
    d.map(
        value,
        [=](uint64_t x) { return from.isSigned() ? T(int64_t(x)) : T(x); },
        integer);
  });
  writeFloat(d, format, resultRow(d, to), value);
}

/// Applies .rni, .rzi, .rmi or .rpi, where the instruction has one.
template <typename T>
static Reg<T> roundToIntegral(Decoder &d, Reg<T> value) {
  auto apply = [&](auto fn) { return d.map(d.temporary<T>(), fn, value); };
  if (d.take("rni"))
    return apply([](T x) { return std::nearbyint(x); });
  if (d.take("rzi"))
    return apply([](T x) { return std::trunc(x); });
  if (d.take("rmi"))
    return apply([](T x) { return std::floor(x); });
  if (d.take("rpi"))
    return apply([](T x) { return std::ceil(x); });
  return value;
}

static void convertFloatToInteger(Decoder &d, Type to, Type from) {
  d.take("sat"); // The result saturates in any case.
  Reg<double> value = roundToIntegral(
      d, readFloat<double>(d, {from, d.take("ftz")}, sourceRow(d, 1, from)));
  uint64_t ifNaN = uint64_t(from.bits == 64 || to.bits == 64) << (to.bits - 1);
  auto saturate = [=](double x) {
    if (x != x)
      return ifNaN;
    if (x >= double(highest(to)))
      return highest(to);
    if (x <= double(lowest(to)))
      return uint64_t(lowest(to));
    return x < 0 ? uint64_t(int64_t(x)) : uint64_t(x);
  };
  writeInteger(d, to, d.map(d.temporary<uint64_t>(), saturate, value));
}

template <typename T>
static void convertFloatToFloat(Decoder &d, Type to, Type from) {
  FloatFormat format = takeFloatFormat(d, to);
  // Here .ftz concerns single precision alone.
  FloatFormat source{from, format.flushes && from.bits == 32};
  format.flushes &= to.bits == 32;
  // A packed result takes two sources, its upper half first.
  std::vector<Reg<T>> parts;
  for (unsigned index = to.count; index > 0; --index)
    parts.push_back(
        roundToIntegral(d, readFloat<T>(d, source, sourceRow(d, index, from))));
  uint32_t result = resultRow(d, to);
  uint32_t row = to.count == 1 ? result : d.symbols.temporary();
  for (unsigned part = 0; part < to.count; ++part)
    writeFloat(d, format, row, parts[part], part);
  if (row != result)
    d.copy(result, row, to.totalBits());
}

bool cudasim::decodeConvertOp(Decoder &d) {
  if (d.opcode != "cvt")
    return false;
  Type to = d.takeType();
  Type from = d.takeType();
  if (from.count != 1 || from.bits == 1 || to.bits == 1)
    d.reject();
  if (!to.isFloat())
    (from.isFloat() ? convertFloatToInteger : convertIntegerToInteger)(d, to,
                                                                       from);
  else if (from.isFloat())
    (from.bits == 64 ? convertFloatToFloat<double>
                     : convertFloatToFloat<float>)(d, to, from);
  else
    (to.bits == 32 ? convertIntegerToFloat<float>
                   : convertIntegerToFloat<double>)(d, to, from);
  return true;
}
