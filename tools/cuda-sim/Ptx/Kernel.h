//===- Kernel.h - A PTX kernel, decoded for execution ---------------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_KERNEL_H
#define SOFTMAX_CUDA_SIM_PTX_KERNEL_H

#include "Machine/Counters.h"
#include "Machine/Registers.h"

#include <array>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

namespace cudasim {

class Warp;

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t(x) * y * z; }
  uint32_t operator[](unsigned axis) const { return std::array{x, y, z}[axis]; }
  bool operator!=(Dim3 other) const {
    return x != other.x || y != other.y || z != other.z;
  }
  /// The position of the `index`th point, with x running fastest.
  Dim3 position(uint64_t index) const {
    return {uint32_t(index % x), uint32_t(index / x % y),
            uint32_t(index / x / y)};
  }
};

inline std::ostream &operator<<(std::ostream &os, Dim3 dim) {
  return os << '(' << dim.x << ',' << dim.y << ',' << dim.z << ')';
}

enum class Space { Generic, Global, Param, Local, Shared, SharedCluster };

/// A parameter, or an array in shared or local memory.
struct Variable {
  std::string name;
  uint32_t size = 0;
  uint32_t alignment = 1;
  /// An `.extern .shared` array takes its size from the launch.
  bool isDynamic = false;
  uint32_t address = 0;
  /// Where the bytes lie in the storage of the state space.
  uint32_t offset = 0;
};

/// The variables of one state space. Each has a range of addresses to itself,
/// so that an overrun never lands in a neighbour, and is no better aligned than
/// it was declared.
struct Layout {
  static constexpr unsigned rangeBits = 18;
  static constexpr uint32_t maxVariableSize = 240 << 10;
  static constexpr uint32_t maxAlignment = 1024;
  static constexpr uint32_t maxVariables = 510;

  /// Returns the address. All dynamic arrays are one array.
  uint32_t add(Variable variable);
  const Variable *findNearest(uint64_t address) const {
    uint64_t index = (address >> rangeBits) - 1;
    return index < variables.size() ? &variables[index] : nullptr;
  }

  std::vector<Variable> variables;
  uint32_t storageSize = 0;
  /// What the static variables would take on a chip.
  uint32_t packedSize = 0;
};

/// One step of an instruction, applied to the given lanes.
using Action = std::function<void(Warp &, Mask)>;

/// What the warp does besides running an instruction's actions.
enum class Flow {
  Next,
  Branch,
  Exit,
  /// Waits for the lanes that `members` names.
  Collective,
  /// Waits for all 32 lanes.
  WholeWarp,
  /// Its actions run when it opens.
  BlockBarrier,
  ClusterArrive,
  ClusterWait,
  MBarrierWait,
};

struct Instruction {
  Flow flow = Flow::Next;
  InstructionClass kind = InstructionClass::Control;
  std::optional<Reg<bool>> guard;
  bool guardIsNegated = false;
  /// For a block barrier: every thread must come to this very instruction.
  bool isAligned = false;
  /// For a block barrier that reduces: each thread's vote.
  std::optional<Reg<bool>> vote;
  bool voteIsNegated = false;
  /// For a cluster arrival: it publishes the accesses before it.
  bool releases = false;
  /// The index of a branch's target, the number of a block barrier, or an
  /// offset from `mbarrier`.
  uint32_t target = 0;
  Reg<uint32_t> members{};
  /// The low half of an address, which is all of a shared one.
  Reg<uint32_t> mbarrier{};
  std::vector<Action> actions;
  unsigned line = 0;
  std::string text;
};

struct ThreadPosition;

/// A row that is filled with a special register when a block starts.
struct SpecialRow {
  uint32_t row;
  std::function<uint32_t(const ThreadPosition &)> read;
};

struct Target {
  int sm = 0;
  /// `sm_90a` runs on that chip alone.
  bool isExact = false;
};

struct Kernel {
  std::string name;
  Target target;
  Layout params, shared, local;
  std::optional<Dim3> maxThreads, requiredThreads, requiredCluster;
  std::optional<uint32_t> maxClusterSize;
  bool needsCluster = false;

  std::vector<Instruction> instructions;
  /// The register file as a warp first sees it. Immediates are rows too.
  std::vector<Row> initialRows;
  std::vector<SpecialRow> specialRows;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_KERNEL_H
