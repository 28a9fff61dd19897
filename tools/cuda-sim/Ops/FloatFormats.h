//===- FloatFormats.h - Float operands in every format --------------------===//
//
// Arithmetic is written once, for the host's float and double. The functions
// here emit the steps around it: unpacking, widening, flushing and rounding.
//
//===----------------------------------------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_OPS_FLOATFORMATS_H
#define SOFTMAX_CUDA_SIM_OPS_FLOATFORMATS_H

#include "Ptx/Decoder.h"

#include <cfenv>

namespace cudasim {

struct FloatFormat {
  Type type;
  bool flushes = false;
  bool saturates = false;
  /// A mode of <cfenv>.
  int rounding = FE_TONEAREST;
  /// In mixed precision, the type of every source but the last.
  std::optional<Type> narrow = std::nullopt;
};

/// Takes .ftz, .sat and the rounding mode.
FloatFormat takeFloatFormat(Decoder &d, Type type);

/// A chip gives one single-precision NaN, whatever the inputs were.
inline float canonical(float value) {
  return value != value ? bitCast<float>(0x7FFFFFFF) : value;
}
inline double canonical(double value) { return value; }

/// Element `part` of the operand at `row`, exactly. T is float or double.
template <typename T>
Reg<T> readFloat(Decoder &d, FloatFormat format, uint32_t row,
                 unsigned part = 0);

/// Rounds `value` into element `part` of the result at `row`. Part 0 comes
/// first.
template <typename T>
void writeFloat(Decoder &d, FloatFormat format, uint32_t row, Reg<T> value,
                unsigned part = 0);

/// Has the host round as `rounding` says in the actions that `emit` adds.
template <typename Fn>
void withRounding(Decoder &d, int rounding, Fn emit) {
  if (rounding != FE_TONEAREST)
    d.emit([=](Warp &, Mask) { std::fesetround(rounding); });
  emit();
  if (rounding != FE_TONEAREST)
    d.emit([](Warp &, Mask) { std::fesetround(FE_TONEAREST); });
}

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_OPS_FLOATFORMATS_H
