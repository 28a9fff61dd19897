//===- Type.h - PTX's fundamental types -----------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_TYPE_H
#define SOFTMAX_CUDA_SIM_PTX_TYPE_H

#include <optional>
#include <string_view>
#include <utility>

namespace cudasim {

struct Type {
  enum Kind { Predicate, Bits, Unsigned, Signed, Float, BFloat };

  Kind kind;
  /// The width of one element.
  unsigned bits;
  /// 2 for the packed types, such as f16x2.
  unsigned count = 1;

  unsigned totalBits() const { return bits * count; }
  bool isFloat() const { return kind == Float || kind == BFloat; }
  bool isSigned() const { return kind == Signed; }

  /// `name` has no dot.
  static std::optional<Type> parse(std::string_view name) {
    static const std::pair<std::string_view, Type> types[] = {
        {"pred", {Predicate, 1}},  {"b8", {Bits, 8}},
        {"b16", {Bits, 16}},       {"b32", {Bits, 32}},
        {"b64", {Bits, 64}},       {"u8", {Unsigned, 8}},
        {"u16", {Unsigned, 16}},   {"u32", {Unsigned, 32}},
        {"u64", {Unsigned, 64}},   {"s8", {Signed, 8}},
        {"s16", {Signed, 16}},     {"s32", {Signed, 32}},
        {"s64", {Signed, 64}},     {"f16", {Float, 16}},
        {"f32", {Float, 32}},      {"f64", {Float, 64}},
        {"bf16", {BFloat, 16}},    {"f16x2", {Float, 16, 2}},
        {"f32x2", {Float, 32, 2}}, {"bf16x2", {BFloat, 16, 2}}};
    for (const auto &[spelling, type] : types)
      if (spelling == name)
        return type;
    return std::nullopt;
  }
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_TYPE_H
