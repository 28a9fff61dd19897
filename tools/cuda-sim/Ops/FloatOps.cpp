//===- FloatOps.cpp - Floating-point arithmetic ---------------------------===//

#include "Ops/FloatFormats.h"
#include "Ops/Ops.h"

#include <cmath>

using namespace cudasim;

template <typename T, typename Fn, size_t... Is>
static void emitIn(Decoder &d, FloatFormat format, Fn fn,
                   std::index_sequence<Is...>) {
  Type type = format.type;
  uint32_t result = d.resultRow(d.operand(0), type.totalBits());
  auto read = [&](size_t operand, unsigned part) {
    FloatFormat source = format;
    if (format.narrow && operand < sizeof...(Is))
      source.type = *format.narrow;
    uint32_t row = d.sourceRow(d.operand(operand), source.type.totalBits());
    return readFloat<T>(d, source, row, part);
  };
  // Every part is read first, since the result may be one of the sources.
  std::vector<std::array<Reg<T>, sizeof...(Is)>> parts;
  parts.reserve(type.count);
  for (unsigned part = 0; part < type.count; ++part)
    parts.push_back({read(Is + 1, part)...});

  bool isFinal = type.bits != 16 && !format.flushes && !format.saturates;
  for (unsigned part = 0; part < type.count; ++part) {
    Reg<T> value = isFinal ? Reg<T>{result + part} : d.temporary<T>();
    withRounding(d, format.rounding, [&] {
      d.map(
          value, [=](auto... xs) { return canonical(T(fn(xs...))); },
          parts[part][Is]...);
    });
    if (!isFinal)
      writeFloat(d, format, result, value, part);
  }
}

/// Emits `fn` of the instruction's sources. The 16-bit formats compute in
/// double, which is wide enough that rounding twice does no harm.
template <size_t Arity, typename Fn>
static void emit(Decoder &d, FloatFormat format, Fn fn) {
  if (format.type.bits == 32)
    emitIn<float>(d, format, fn, std::make_index_sequence<Arity>());
  else
    emitIn<double>(d, format, fn, std::make_index_sequence<Arity>());
}

//===----------------------------------------------------------------------===//
// Approximations
//===----------------------------------------------------------------------===//

/// Rounds to `bits` significant bits. As a model of an approximate unit this is
/// deterministic, monotonic, unbiased and exact on powers of two.
static double keepBits(double x, unsigned bits) {
  uint64_t unit = uint64_t(1) << (53 - bits);
  uint64_t rounded = (bitCast<uint64_t>(x) + unit / 2) & -unit;
  return x != x ? x : bitCast<double>(rounded);
}

/// Good to 2^-31, over the range of float. Unlike std::exp2, it vectorises.
static double exp2OfFloat(double x) {
  constexpr double ln2 = 0.6931471805599453, limit = 200, shifter = 0x1.8p52;
  double clamped = x < -limit ? -limit : (x > limit ? limit : x);
  double shifted = clamped + shifter;
  double t = (clamped - (shifted - shifter)) * ln2;
  double series = 1;
  for (int term = 8; term > 0; --term)
    series = std::fma(series, t * (1.0 / term), 1.0);
  return series * bitCast<double>((bitCast<uint64_t>(shifted) + 1023) << 52);
}

static bool decodeApproximation(Decoder &d, FloatFormat format) {
  // A float with one bit less is off by at most one unit in the last place.
  unsigned bits = 23;
  if (format.type.bits == 64)
    bits = format.flushes ? 21 : 52;
  auto emitRounded = [&](auto exact) {
    emit<1>(d, format, [=](double x) { return keepBits(exact(x), bits); });
  };

  if (d.opcode == "ex2") {
    emitRounded([](double x) { return exp2OfFloat(x); });
  } else if (d.opcode == "lg2") {
    emitRounded([](double x) { return std::log2(x); });
  } else if (d.opcode == "rcp") {
    emitRounded([](double x) { return 1 / x; });
  } else if (d.opcode == "sqrt") {
    emitRounded([](double x) { return std::sqrt(x); });
  } else if (d.opcode == "rsqrt") {
    emitRounded([](double x) { return 1 / std::sqrt(x); });
  } else if (d.opcode == "tanh") {
    bits = 12;
    emitRounded([](double x) { return std::tanh(x); });
  } else if (d.opcode == "div") {
    emit<2>(d, format, [](double a, double b) {
      return a * (std::fabs(b) > 0x1p126 ? 0 / b : keepBits(1 / b, 24));
    });
  } else {
    return false;
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Correctly rounded operations
//===----------------------------------------------------------------------===//

static void decodeExtremum(Decoder &d, FloatFormat format) {
  bool isMax = d.opcode == "max", keepsNaN = d.take("NaN");
  auto pick = [=](auto a, auto b) {
    // -0 counts as less than +0.
    bool isLess = a == b ? std::signbit(a) : a < b;
    auto ordered = isLess == isMax ? b : a;
    auto ifNaN = std::isunordered(a, a) == keepsNaN ? a : b;
    return std::isunordered(a, b) ? ifNaN : ordered;
  };
  if (d.operandCount() < 4)
    return emit<2>(d, format, pick);
  d.requireTarget(100);
  emit<3>(d, format,
          [=](auto a, auto b, auto c) { return pick(pick(a, b), c); });
}

static bool decodeExact(Decoder &d, FloatFormat format) {
  std::string_view op = d.opcode;
  if (op == "add")
    emit<2>(d, format, std::plus());
  else if (op == "sub")
    emit<2>(d, format, std::minus());
  else if (op == "mul")
    emit<2>(d, format, std::multiplies());
  else if (op == "fma" || op == "mad")
    emit<3>(d, format, [](auto... xs) { return std::fma(xs...); });
  else if (op == "div")
    emit<2>(d, format, std::divides());
  else if (op == "rcp")
    emit<1>(d, format, [](auto x) { return 1 / x; });
  else if (op == "sqrt")
    emit<1>(d, format, [](auto x) { return std::sqrt(x); });
  else if (op == "neg")
    emit<1>(d, format, std::negate());
  else if (op == "abs")
    emit<1>(d, format, [](auto x) { return std::fabs(x); });
  else if (op == "copysign")
    emit<2>(d, format, [](auto a, auto b) { return std::copysign(b, a); });
  else if (op == "min" || op == "max")
    decodeExtremum(d, format);
  else
    return false;
  return true;
}

/// The second type of such as `add.f32.bf16`.
static Type takeNarrowType(Decoder &d, FloatFormat format) {
  Type narrow = d.takeType();
  if (!d.isAnyOf({"add", "sub", "fma"}) || format.flushes ||
      format.type.bits != 32 || format.type.count != 1 ||
      narrow.totalBits() != 16 || !narrow.isFloat())
    d.reject();
  d.requireTarget(100);
  return narrow;
}

bool cudasim::decodeFloatOp(Decoder &d) {
  if (!d.hasFloatType())
    return false;
  FloatFormat format = takeFloatFormat(d, d.takeType());
  if (d.hasFloatType())
    format.narrow = takeNarrowType(d, format);
  if (d.isAnyOf({"ex2", "lg2", "rcp", "sqrt", "rsqrt", "tanh", "div"}))
    d.instruction.kind = InstructionClass::SpecialFunction;
  if (d.opcode == "div" && d.take("full"))
    emit<2>(d, format,
            [](double a, double b) { return a * keepBits(1 / b, 24); });
  else if (!(d.take("approx") ? decodeApproximation : decodeExact)(d, format))
    d.reject();
  return true;
}
