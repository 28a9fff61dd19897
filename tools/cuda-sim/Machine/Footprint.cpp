//===- Footprint.cpp - The sectors and banks that an instruction touches --===//

#include "Machine/Footprint.h"

#include <algorithm>

using namespace cudasim;

unsigned Footprint::countSectors() {
  uint64_t *end = sectors + sectorCount;
  if (!std::is_sorted(sectors, end))
    std::sort(sectors, end);
  return std::unique(sectors, end) - sectors;
}

/// A wavefront serves one word of each of 32 banks, to any number of lanes. A
/// warp goes in phases of as many lanes as one wavefront could serve, and each
/// takes as many wavefronts as its busiest bank has different words.
unsigned Footprint::countBankConflicts() const {
  constexpr unsigned bankCount = 32, wordSize = 4;
  // An aligned access covers a piece: banks that conflict all together.
  unsigned pieceSize = std::max(sharedSize, wordSize);
  unsigned shift = __builtin_ctz(pieceSize);
  unsigned phaseSize = bankCount * wordSize / pieceSize;
  unsigned conflicts = 0;
  for (unsigned first = 0; first < warpSize; first += phaseSize) {
    Mask phase = allLanes >> (warpSize - phaseSize) << first;
    uint32_t pieces[bankCount][warpSize];
    uint8_t counts[bankCount] = {}, wavefronts = 1;
    forEachLane(sharedLanes & phase, [&](unsigned lane) {
      uint32_t piece = sharedAddresses[lane] >> shift;
      unsigned bank = piece & (phaseSize - 1);
      uint32_t *end = pieces[bank] + counts[bank];
      if (std::find(pieces[bank], end, piece) != end)
        return;
      *end = piece;
      wavefronts = std::max(wavefronts, ++counts[bank]);
    });
    conflicts += wavefronts - 1;
  }
  return conflicts;
}
