//===- BitOps.cpp - Logic, shifts and bit fields --------------------------===//

#include "Ops/Ops.h"

#include <algorithm>

using namespace cudasim;

using Word = uint32_t;

template <typename T>
static void decodeLogic(Decoder &d) {
  if (d.opcode == "and")
    d.lanewise<T, T, T>(std::bit_and());
  else if (d.opcode == "or")
    d.lanewise<T, T, T>(std::bit_or());
  else if (d.opcode == "xor")
    d.lanewise<T, T, T>(std::bit_xor());
  else if constexpr (std::is_same_v<T, bool>)
    d.lanewise<T, T>(std::logical_not());
  else
    d.lanewise<T, T>(std::bit_not());
}

/// PTX clamps a shift's amount to the width.
template <typename T>
static T shiftLeft(T value, Word amount) {
  return amount < 8 * sizeof(T) ? T(Wrapping<T>(value) << amount) : 0;
}

template <typename T>
static T shiftRight(T value, Word amount) {
  constexpr Word last = 8 * sizeof(T) - 1;
  if (std::is_unsigned_v<T> && amount > last)
    return 0;
  return value >> std::min(amount, last);
}

template <typename T>
static T extractField(T value, Word start, Word length) {
  constexpr Word width = 8 * sizeof(T);
  Word spare = width - std::min(length & 0xFF, width);
  return shiftRight(shiftLeft(shiftRight(value, start & 0xFF), spare), spare);
}

template <typename T>
static T insertField(T field, T base, Word start, Word length) {
  T mask = shiftLeft(T(~shiftLeft(T(-1), length & 0xFF)), start & 0xFF);
  return (base & ~mask) | (shiftLeft(field, start & 0xFF) & mask);
}

template <typename T>
static void decodeUnsigned(Decoder &d) {
  if (d.opcode == "shl")
    d.lanewise<T, T, Word>([](T a, Word n) { return shiftLeft(a, n); });
  else if (d.opcode == "bfi")
    d.lanewise<T, T, T, Word, Word>(
        [](auto... args) { return insertField<T>(args...); });
  else if (d.opcode == "popc")
    d.lanewise<Word, T>([](T a) { return __builtin_popcountll(a); });
  else
    d.lanewise<Word, T>([](T a) {
      return (a ? __builtin_clzll(a) : 64) - (64 - 8 * sizeof(T));
    });
}

template <typename T>
static void decodeSignAware(Decoder &d) {
  if (d.opcode == "shr")
    d.lanewise<T, T, Word>([](T a, Word n) { return shiftRight(a, n); });
  else
    d.lanewise<T, T, Word, Word>(
        [](auto... args) { return extractField<T>(args...); });
}

static void decodeFunnelShift(Decoder &d) {
  bool isLeft = d.take("l"), clamps = d.take("clamp");
  if ((!isLeft && !d.take("r")) || (!clamps && !d.take("wrap")))
    d.reject();
  d.lanewise<Word, Word, Word, Word>([=](Word low, Word high, Word amount) {
    uint64_t both = uint64_t(high) << 32 | low;
    amount = clamps ? std::min(amount, 32U) : amount & 31;
    return isLeft ? (both << amount) >> 32 : both >> amount;
  });
}

static Word permuteBytes(Word low, Word high, Word selectors) {
  Word result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    Word selector = selectors >> (4 * i);
    Word byte = ((selector & 4 ? high : low) >> (8 * (selector & 3))) & 0xFF;
    if (selector & 8)
      byte = byte & 0x80 ? 0xFF : 0;
    result |= byte << (8 * i);
  }
  return result;
}

static Word lookUpLogic(Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (unsigned i = 0; i < 8; ++i)
    if ((table >> i) & 1)
      result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
  return result;
}

static void decodeWordOp(Decoder &d) {
  if (!d.take("b32"))
    d.reject();
  if (d.opcode == "shf")
    decodeFunnelShift(d);
  else if (d.opcode == "prmt")
    d.lanewise<Word, Word, Word, Word>(
        [](auto... args) { return permuteBytes(args...); });
  else
    d.lanewise<Word, Word, Word, Word, Word>(
        [](auto... args) { return lookUpLogic(args...); });
}

bool cudasim::decodeBitOp(Decoder &d) {
  if (d.isAnyOf({"and", "or", "xor", "not"})) {
    if (d.take("pred"))
      decodeLogic<bool>(d);
    else
      withBits(d, d.takeType(),
               [&](auto zero) { decodeLogic<decltype(zero)>(d); });
  } else if (d.isAnyOf({"shl", "bfi", "popc", "clz"})) {
    withBits(d, d.takeType(),
             [&](auto zero) { decodeUnsigned<decltype(zero)>(d); });
  } else if (d.isAnyOf({"shr", "bfe"})) {
    withInteger(d, d.takeType(),
                [&](auto zero) { decodeSignAware<decltype(zero)>(d); });
  } else if (d.isAnyOf({"shf", "prmt", "lop3"})) {
    decodeWordOp(d);
  } else {
    return false;
  }
  return true;
}
