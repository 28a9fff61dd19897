//===- Decoder.h - One statement, on its way to an instruction ------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_DECODER_H
#define SOFTMAX_CUDA_SIM_PTX_DECODER_H

#include "Machine/Warp.h"
#include "Ptx/Symbols.h"
#include "Ptx/Type.h"

#include <initializer_list>

namespace cudasim {

struct Operand {
  enum Kind { Scalar, Vector, Address };

  Kind kind = Scalar;
  /// A name or a number.
  std::string_view word;
  /// `!p` or `-1`.
  bool isNegated = false;
  uint64_t offset = 0;
  /// The members of a vector, or the `p` of `d|p`.
  std::vector<Operand> elements;

  bool isNumber() const {
    return !word.empty() && word[0] >= '0' && word[0] <= '9';
  }
};

/// The bits of a literal, as an operand of the given width.
uint64_t parseLiteral(const Operand &operand, unsigned bits);

/// Whether a register must be as wide as the instruction's type. ld, st and cvt
/// allow wider ones.
enum class Fit { Exact, OrWider };

/// What the instruction families see of a statement. They take the modifiers
/// and operands that they understand, and emit actions. Whatever is left over
/// makes the statement unknown.
class Decoder {
public:
  Decoder(Instruction &instruction, std::string_view mnemonic,
          const std::vector<Operand> &operands, Symbols &symbols,
          Target target);

  bool isAnyOf(std::initializer_list<std::string_view> opcodes) const;
  bool take(std::string_view modifier);
  /// Returns the one taken, or the empty string.
  std::string_view takeAny(std::initializer_list<std::string_view> choices);
  /// Takes all of them if they follow each other, and else none.
  bool takeInOrder(std::initializer_list<std::string_view> sequence);
  /// Takes the first type of the mnemonic.
  Type takeType();
  bool hasFloatType() const;
  void requireTarget(int sm) const;
  [[noreturn]] void reject() const;
  /// Fails unless every modifier and operand was taken.
  void finish() const;

  size_t operandCount() const { return operands.size(); }
  const Operand &operand(size_t index);
  /// The `count` members of a vector, or a lone scalar.
  std::vector<Operand> elements(size_t index, size_t count);
  uint64_t immediate(size_t index);
  /// The width of a register, or 0 for any other operand.
  unsigned registerBits(const Operand &operand);
  uint32_t sourceRow(const Operand &operand, unsigned bits,
                     Fit fit = Fit::Exact);
  uint32_t resultRow(const Operand &operand, unsigned bits,
                     Fit fit = Fit::Exact);
  void setGuard(const Operand &guard);

  template <typename T>
  static constexpr unsigned bitsOf =
      std::is_same_v<T, bool> ? 1 : 8 * sizeof(T);

  template <typename T>
  Reg<T> source(size_t index) {
    return {sourceRow(operand(index), bitsOf<T>)};
  }
  template <typename T>
  Reg<T> result() {
    return {resultRow(operand(0), bitsOf<T>)};
  }
  /// The `p` of a result `d|p`.
  std::optional<Reg<bool>> secondResult();
  template <typename T>
  Reg<T> temporary() {
    return {symbols.temporary()};
  }

  void emit(Action action) { instruction.actions.push_back(std::move(action)); }

  /// Emits to = fn(from...) for each lane.
  template <typename R, typename Fn, typename... Ts>
  Reg<R> map(Reg<R> to, Fn fn, Reg<Ts>... from) {
    emit([=](Warp &warp, Mask lanes) {
      Row *rows = warp.rows();
      assign(rows, to, lanes,
             [=](unsigned lane) { return fn(readLane(rows, from, lane)...); });
    });
    return to;
  }

  void copy(uint32_t toRow, uint32_t fromRow, unsigned bits);

  /// Emits a whole instruction whose operands have the types R, Ts...
  template <typename R, typename... Ts, typename Fn>
  void lanewise(Fn fn) {
    mapOperands<R, Ts...>(fn, std::index_sequence_for<Ts...>());
  }

  Instruction &instruction;
  Symbols &symbols;
  std::string_view opcode;

private:
  template <typename R, typename... Ts, typename Fn, size_t... Is>
  void mapOperands(Fn fn, std::index_sequence<Is...>) {
    map(result<R>(), fn, source<Ts>(Is + 1)...);
  }
  uint32_t registerRow(const Operand &operand, unsigned bits, Fit fit);

  std::string_view mnemonic;
  std::vector<std::string_view> modifiers;
  const std::vector<Operand> &operands;
  size_t operandsTaken = 0;
  bool tookSecondResult = false;
  Target target;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_DECODER_H
