//===- Kernel.cpp - The layout of a kernel's variables --------------------===//

#include "Ptx/Kernel.h"

#include "Fault.h"

using namespace cudasim;

static uint32_t alignUp(uint32_t value, uint32_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

uint32_t Layout::add(Variable variable) {
  for (const Variable &other : variables)
    if (variable.isDynamic && other.isDynamic)
      return other.address;
  if (variables.size() == maxVariables)
    fail(Result::InvalidPtx, "more than ", maxVariables,
         " variables in one state space");

  // The margin lets an underrun be blamed on the right variable.
  uint32_t start = 4 * maxAlignment + variable.alignment;
  variable.address = (uint32_t(variables.size() + 1) << rangeBits) + start;
  // An aligned address must give an equally aligned offset.
  constexpr uint32_t widestAccess = 32;
  variable.offset = alignUp(storageSize, widestAccess) + start % widestAccess;
  storageSize =
      variable.offset + (variable.isDynamic ? maxVariableSize : variable.size);
  if (!variable.isDynamic)
    packedSize = alignUp(packedSize, variable.alignment) + variable.size;
  variables.push_back(std::move(variable));
  return variables.back().address;
}
