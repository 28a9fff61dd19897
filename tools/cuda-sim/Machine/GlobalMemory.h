//===- GlobalMemory.h - Device allocations --------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_GLOBALMEMORY_H
#define SOFTMAX_CUDA_SIM_MACHINE_GLOBALMEMORY_H

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace cudasim {

struct Allocation {
  uint64_t address = 0;
  std::vector<uint8_t> bytes;

  bool contains(uint64_t start, uint64_t size) const {
    return size <= bytes.size() && start - address <= bytes.size() - size;
  }
};

/// Device addresses lie above all of the host's, so neither side can use the
/// other's by accident. Each allocation has a vast slot to itself that is never
/// used again, so a stray or stale address still says where it came from.
class GlobalMemory {
public:
  /// An address for `allocate`. A captured graph needs it ahead of time.
  uint64_t reserveAddress();
  void allocate(uint64_t address, uint64_t size, uint64_t capacity);
  void free(uint64_t address);
  uint64_t getBytesInUse() const { return bytesInUse; }

  /// The allocation that holds all of the range, or null.
  Allocation *find(uint64_t address, uint64_t size);
  /// Why `find` gave null.
  std::string explainMiss(uint64_t address, uint64_t size) const;

  static bool isHostAddress(uint64_t address) { return address >> 56 == 0; }

private:
  static constexpr unsigned slotBits = 38;
  static constexpr uint64_t firstSlot = uint64_t(1) << 20;

  std::unordered_map<uint64_t, Allocation> slots;
  uint64_t nextSlot = firstSlot;
  uint64_t bytesInUse = 0;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_GLOBALMEMORY_H
