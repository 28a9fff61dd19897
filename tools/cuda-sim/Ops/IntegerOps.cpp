//===- IntegerOps.cpp - Integer arithmetic --------------------------------===//

#include "Ops/Ops.h"

#include <algorithm>

using namespace cudasim;

template <typename T>
static auto widen(T value) {
  constexpr bool isSigned = std::is_signed_v<T>;
  if constexpr (sizeof(T) == 2)
    return std::conditional_t<isSigned, int32_t, uint32_t>(value);
  else if constexpr (sizeof(T) == 4)
    return std::conditional_t<isSigned, int64_t, uint64_t>(value);
  else
    return std::conditional_t<isSigned, __int128_t, __uint128_t>(value);
}

/// mul, or mad, which adds an operand of the result's type.
template <typename R, typename T, typename Fn>
static void emitProduct(Decoder &d, Fn multiply) {
  using U = std::make_unsigned_t<R>;
  Reg<U> addend =
      d.opcode == "mad" ? d.source<U>(3) : Reg<U>{d.symbols.constant(0)};
  d.map(
      d.result<U>(), [=](T a, T b, U c) { return U(multiply(a, b)) + c; },
      d.source<T>(1), d.source<T>(2), addend);
}

template <typename T>
static void decodeMultiply(Decoder &d) {
  using W = Wrapping<T>;
  if (d.take("lo"))
    return emitProduct<T, T>(d, [](T a, T b) { return W(a) * W(b); });
  if (d.take("hi"))
    return emitProduct<T, T>(
        d, [](T a, T b) { return (widen(a) * widen(b)) >> (8 * sizeof(T)); });
  if constexpr (sizeof(T) < 8)
    if (d.take("wide"))
      return emitProduct<decltype(widen(T())), T>(
          d, [](T a, T b) { return widen(a) * widen(b); });
  d.reject();
}

/// The manual leaves division by zero unspecified; here it gives all ones.
template <typename T>
static T divide(T a, T b) {
  if (b == 0)
    return T(-1);
  if (std::is_signed_v<T> && b == T(-1))
    return T(-Wrapping<T>(a));
  return a / b;
}

template <typename T>
static void decodeArithmetic(Decoder &d) {
  using W = Wrapping<T>;
  std::string_view op = d.opcode;
  if (op == "add")
    d.lanewise<T, T, T>([](T a, T b) { return W(a) + W(b); });
  else if (op == "sub")
    d.lanewise<T, T, T>([](T a, T b) { return W(a) - W(b); });
  else if (op == "div")
    d.lanewise<T, T, T>([](T a, T b) { return divide(a, b); });
  else if (op == "rem")
    d.lanewise<T, T, T>([](T a, T b) { return W(a) - W(divide(a, b)) * W(b); });
  else if (op == "min")
    d.lanewise<T, T, T>([](T a, T b) { return std::min(a, b); });
  else if (op == "max")
    d.lanewise<T, T, T>([](T a, T b) { return std::max(a, b); });
  else if (op == "neg")
    d.lanewise<T, T>([](T a) { return -W(a); });
  else if (op == "abs")
    d.lanewise<T, T>([](T a) { return a > 0 ? W(a) : -W(a); });
  else
    decodeMultiply<T>(d);
}

/// Applies `fn` to each half of two words.
template <typename T, typename Fn>
static void emitPacked(Decoder &d, Fn fn) {
  d.lanewise<uint32_t, uint32_t, uint32_t>([=](uint32_t a, uint32_t b) {
    return uint16_t(fn(T(a), T(b))) | uint32_t(fn(T(a >> 16), T(b >> 16)))
                                          << 16;
  });
}

template <typename T>
static void decodePacked(Decoder &d) {
  d.requireTarget(90);
  if (d.opcode == "add")
    emitPacked<T>(d, std::plus());
  else if (d.opcode == "min")
    emitPacked<T>(d, [](T a, T b) { return std::min(a, b); });
  else if (d.opcode == "max")
    emitPacked<T>(d, [](T a, T b) { return std::max(a, b); });
  else
    d.reject();
}

bool cudasim::decodeIntegerOp(Decoder &d) {
  if (!d.isAnyOf({"add", "sub", "mul", "mad", "div", "rem", "min", "max", "neg",
                  "abs"}))
    return false;
  if (d.take("s16x2"))
    decodePacked<int16_t>(d);
  else if (d.take("u16x2"))
    decodePacked<uint16_t>(d);
  else
    withInteger(d, d.takeType(),
                [&](auto zero) { decodeArithmetic<decltype(zero)>(d); });
  return true;
}
