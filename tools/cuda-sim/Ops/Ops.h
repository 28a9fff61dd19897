//===- Ops.h - The instruction families -----------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_OPS_OPS_H
#define SOFTMAX_CUDA_SIM_OPS_OPS_H

#include "Ptx/Decoder.h"

namespace cudasim {

/// Each family returns false, having taken nothing, for an opcode of another.
bool decodeAsyncCopyOp(Decoder &d);
bool decodeBitOp(Decoder &d);
bool decodeCompareOp(Decoder &d);
bool decodeControlOp(Decoder &d);
bool decodeConvertOp(Decoder &d);
bool decodeFloatOp(Decoder &d);
bool decodeIntegerOp(Decoder &d);
bool decodeMatrixOp(Decoder &d);
bool decodeMemoryOp(Decoder &d);
bool decodeMoveOp(Decoder &d);

inline void decodeInstruction(Decoder &d) {
  // Each with the class that its instructions have unless it says otherwise.
  static constexpr std::pair<bool (*)(Decoder &), InstructionClass> families[] =
      {{decodeMoveOp, InstructionClass::Move},
       {decodeMemoryOp, InstructionClass::Integer},
       {decodeAsyncCopyOp, InstructionClass::AsyncCopy},
       {decodeMatrixOp, InstructionClass::Matrix},
       {decodeControlOp, InstructionClass::Control},
       {decodeCompareOp, InstructionClass::Float},
       {decodeConvertOp, InstructionClass::Convert},
       {decodeFloatOp, InstructionClass::Float},
       {decodeIntegerOp, InstructionClass::Integer},
       {decodeBitOp, InstructionClass::Integer}};
  for (auto [decode, kind] : families) {
    d.instruction.kind = kind;
    if (decode(d))
      return d.finish();
  }
  d.reject();
}

/// Calls `fn` with a zero of the C++ type that stands for `type`.
template <typename Fn>
void withInteger(Decoder &d, Type type, Fn fn) {
  if (type.isFloat())
    d.reject();
  switch (type.bits) {
  case 16:
    return type.isSigned() ? fn(static_cast<int16_t>(0))
                           : fn(static_cast<uint16_t>(0));
  case 32:
    return type.isSigned() ? fn(static_cast<int32_t>(0))
                           : fn(static_cast<uint32_t>(0));
  case 64:
    return type.isSigned() ? fn(static_cast<int64_t>(0))
                           : fn(static_cast<uint64_t>(0));
  default:
    d.reject();
  }
}

/// The same, for an operation that only looks at bits.
template <typename Fn>
void withBits(Decoder &d, Type type, Fn fn) {
  switch (type.totalBits()) {
  case 16:
    return fn(static_cast<uint16_t>(0));
  case 32:
    return fn(static_cast<uint32_t>(0));
  case 64:
    return fn(static_cast<uint64_t>(0));
  default:
    d.reject();
  }
}

/// The unsigned type in which arithmetic on T wraps, free of C++'s promotions.
template <typename T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_OPS_OPS_H
