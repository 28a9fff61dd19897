//===- Addresses.h - State spaces and address operands --------------------===//

#ifndef SOFTMAX_CUDA_SIM_OPS_ADDRESSES_H
#define SOFTMAX_CUDA_SIM_OPS_ADDRESSES_H

#include "Ptx/Decoder.h"

namespace cudasim {

/// An operand in brackets.
struct Address {
  uint64_t locate(const Row *rows, unsigned lane) const {
    return readLane(rows, base, lane) + offset;
  }

  Space space = Space::Generic;
  Reg<uint64_t> base{};
  uint64_t offset = 0;
};

Space takeSpace(Decoder &d);

/// A generic address that names a variable takes that variable's space.
Address decodeAddress(Decoder &d, size_t index, Space space);

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_OPS_ADDRESSES_H
