//===- GlobalMemory.cpp - Device allocations ------------------------------===//

#include "Machine/GlobalMemory.h"

#include "Fault.h"
#include "Machine/Registers.h"

#include <fstream>

using namespace cudasim;

/// Linux grants more memory than it has, and kills the process that then
/// touches it. So a large request is weighed first.
static bool hostCanServe(uint64_t size) {
  if (size < (64 << 20))
    return true;
  std::ifstream info("/proc/meminfo");
  std::string word;
  uint64_t kibibytes = 0;
  while (info >> word)
    if (word == "MemAvailable:" && info >> kibibytes)
      return size >> 10 < kibibytes;
  return true;
}

uint64_t GlobalMemory::reserveAddress() {
  // Room for underruns, and no more alignment than the driver promises.
  constexpr uint64_t margin = (uint64_t(1) << 36) + 256;
  return (nextSlot++ << slotBits) + margin;
}

void GlobalMemory::allocate(uint64_t address, uint64_t size,
                            uint64_t capacity) {
  if (slots.count(address >> slotBits))
    fail(Result::InvalidValue, "the graph's allocation at ", Hex{address},
         " was not freed after its last launch");
  if (size > capacity || bytesInUse > capacity - size)
    fail(Result::OutOfMemory, "out of memory: ", size,
         " bytes asked for, with ", bytesInUse, " of the device's ", capacity,
         " in use");
  if (!hostCanServe(size))
    fail(Result::OutOfMemory, "out of memory: the host has no ", size,
         " bytes for the simulated device");
  Allocation allocation{address, std::vector<uint8_t>(size, poisonByte)};
  slots.emplace(address >> slotBits, std::move(allocation));
  bytesInUse += size;
}

void GlobalMemory::free(uint64_t address) {
  Allocation *allocation = find(address, 1);
  if (!allocation)
    fail(Result::InvalidValue, "cannot free ", explainMiss(address, 1));
  if (allocation->address != address)
    fail(Result::InvalidValue, "cannot free ", Hex{address},
         ", which is not the start of its allocation");
  bytesInUse -= allocation->bytes.size();
  slots.erase(address >> slotBits);
}

Allocation *GlobalMemory::find(uint64_t address, uint64_t size) {
  auto found = slots.find(address >> slotBits);
  if (found == slots.end() || !found->second.contains(address, size))
    return nullptr;
  return &found->second;
}

std::string GlobalMemory::explainMiss(uint64_t address, uint64_t size) const {
  uint64_t slot = address >> slotBits;
  if (auto found = slots.find(slot); found != slots.end())
    return concat(size, " bytes at offset ",
                  int64_t(address - found->second.address),
                  ", out of bounds of an allocation of ",
                  found->second.bytes.size(), " bytes");
  if (slot >= firstSlot && slot < nextSlot)
    return concat(Hex{address}, ", which is freed memory");
  if (address < 4096)
    return concat(Hex{address}, ", a null pointer");
  if (isHostAddress(address))
    return concat(Hex{address}, ", a host pointer");
  return concat(Hex{address}, ", which is in no allocation");
}
