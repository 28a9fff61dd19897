//===- Footprint.h - The sectors and banks that an instruction touches ----===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_FOOTPRINT_H
#define SOFTMAX_CUDA_SIM_MACHINE_FOOTPRINT_H

#include "Machine/Counters.h"
#include "Machine/Registers.h"

namespace cudasim {

/// Gathers the accesses of one warp instruction: for each lane, at most one to
/// global memory and one to shared. They are aligned, and all of one size.
class Footprint {
public:
  void noteGlobal(uint64_t address, bool isWrite) {
    uint64_t sector = address / sectorSize;
    if (sectorCount == 0 || sectors[sectorCount - 1] != sector)
      sectors[sectorCount++] = sector;
    writesGlobal = isWrite;
  }
  void noteShared(unsigned lane, uint32_t address, unsigned size) {
    sharedLanes |= Mask(1) << lane;
    sharedAddresses[lane] = address;
    sharedSize = size;
  }

  /// Ends the instruction.
  void addTo(Counters &counters) {
    if (sectorCount)
      (writesGlobal ? counters.sectorsWritten : counters.sectorsRead) +=
          countSectors();
    if (sharedLanes)
      counters.bankConflicts += countBankConflicts();
    sectorCount = sharedLanes = 0;
  }

private:
  static constexpr unsigned sectorSize = 32;

  unsigned countSectors();
  unsigned countBankConflicts() const;

  uint64_t sectors[warpSize];
  unsigned sectorCount = 0;
  bool writesGlobal = false;
  uint32_t sharedAddresses[warpSize];
  Mask sharedLanes = 0;
  unsigned sharedSize = 0;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_FOOTPRINT_H
