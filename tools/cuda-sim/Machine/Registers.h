//===- Registers.h - A warp's registers, as rows of 32 lanes --------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_REGISTERS_H
#define SOFTMAX_CUDA_SIM_MACHINE_REGISTERS_H

#include <cstdint>
#include <type_traits>

namespace cudasim {

constexpr unsigned warpSize = 32;

/// One bit a lane.
using Mask = uint32_t;
constexpr Mask allLanes = ~Mask(0);

inline unsigned firstLane(Mask lanes) { return __builtin_ctz(lanes); }
inline bool hasLane(Mask lanes, unsigned lane) { return (lanes >> lane) & 1; }

template <typename Fn>
void forEachLane(Mask lanes, Fn fn) {
  for (; lanes; lanes &= lanes - 1)
    fn(firstLane(lanes));
}

template <typename To, typename From>
To bitCast(From value) {
  return __builtin_bit_cast(To, value);
}

/// Fresh memory and registers hold this byte: a NaN in every float format.
constexpr uint8_t poisonByte = 0xFF;

/// A 32-bit word for each lane. A 64-bit register is two rows, the low one
/// first. A narrower value lies in the low bits, and the rest mean nothing.
struct alignas(32) Row {
  uint32_t lanes[warpSize];
};

/// The rows at `row`, seen as values of type T.
template <typename T>
struct Reg {
  uint32_t row;
};

template <typename T>
T readLane(const Row *rows, Reg<T> reg, unsigned lane) {
  uint32_t low = rows[reg.row].lanes[lane];
  if constexpr (sizeof(T) == 8)
    return bitCast<T>(uint64_t(rows[reg.row + 1].lanes[lane]) << 32 | low);
  else if constexpr (sizeof(T) == 4)
    return bitCast<T>(low);
  else
    return T(low);
}

template <typename T>
void writeLane(Row *rows, unsigned lane, T value) {
  if constexpr (sizeof(T) == 8) {
    rows[0].lanes[lane] = uint32_t(bitCast<uint64_t>(value));
    rows[1].lanes[lane] = uint32_t(bitCast<uint64_t>(value) >> 32);
  } else if constexpr (sizeof(T) == 4) {
    rows[0].lanes[lane] = bitCast<uint32_t>(value);
  } else {
    rows[0].lanes[lane] = uint32_t(value);
  }
}

/// Copies the given lanes alone.
void blend(Row &to, const Row &from, Mask lanes);

/// Sets `result` to fn(lane) in the given lanes. `fn` runs for all 32, which
/// lets the loop vectorise, so it must accept any bits.
template <typename T, typename Fn>
void assign(Row *rows, Reg<T> result, Mask lanes, Fn fn) {
  constexpr unsigned rowCount = sizeof(T) == 8 ? 2 : 1;
  Row values[rowCount];
  for (unsigned lane = 0; lane < warpSize; ++lane)
    writeLane<T>(values, lane, T(fn(lane)));
  for (unsigned i = 0; i < rowCount; ++i) {
    if (lanes == allLanes)
      rows[result.row + i] = values[i];
    else
      blend(rows[result.row + i], values[i], lanes);
  }
}

inline Mask lanesWhere(const Row *rows, Reg<bool> predicate) {
  Mask lanes = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane)
    lanes |= Mask(readLane(rows, predicate, lane)) << lane;
  return lanes;
}

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_REGISTERS_H
