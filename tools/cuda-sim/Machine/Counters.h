//===- Counters.h - What the kernels have done ----------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_COUNTERS_H
#define SOFTMAX_CUDA_SIM_MACHINE_COUNTERS_H

#include <array>
#include <cstdint>

namespace cudasim {

enum class InstructionClass : uint8_t {
  Matrix,
  Float,
  SpecialFunction,
  Integer,
  Convert,
  Move,
  Shuffle,
  Global,
  Shared,
  Local,
  AsyncCopy,
  Barrier,
  Control,
};

/// In the order of InstructionClass.
inline constexpr std::array instructionCounterNames = {
    "instructions.matrix",           "instructions.float",
    "instructions.special_function", "instructions.integer",
    "instructions.convert",          "instructions.move",
    "instructions.shuffle",          "instructions.global",
    "instructions.shared",           "instructions.local",
    "instructions.async_copy",       "instructions.barrier",
    "instructions.control"};
static_assert(instructionCounterNames.size() ==
              unsigned(InstructionClass::Control) + 1);

struct Counters {
  void count(InstructionClass kind) { ++instructions[unsigned(kind)]; }

  uint64_t launches = 0;
  /// Of global memory.
  uint64_t bytesRead = 0, bytesWritten = 0, sectorsRead = 0, sectorsWritten = 0;
  uint64_t bankConflicts = 0;
  /// One for each time that a warp issues one, to however many lanes.
  std::array<uint64_t, instructionCounterNames.size()> instructions{};
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_COUNTERS_H
