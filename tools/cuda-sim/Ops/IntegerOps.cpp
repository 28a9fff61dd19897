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

bool cudasim::decodeIntegerOp(Decoder &d) {
  if (!d.isAnyOf({"add", "sub", "mul", "mad", "div", "rem", "min", "max", "neg",
                  "abs"}))
    return false;
  withInteger(d, d.takeType(),
              [&](auto zero) { decodeArithmetic<decltype(zero)>(d); });
  return true;
}
