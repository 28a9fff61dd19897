//===- Lexer.h - PTX tokens -----------------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_PTX_LEXER_H
#define SOFTMAX_CUDA_SIM_PTX_LEXER_H

#include <cstdint>
#include <string>
#include <string_view>

namespace cudasim {

/// A token is a punctuation mark, a string or a word. A word keeps its dots, as
/// in `ld.shared::cluster.f32` or `%tid.x`. The empty token ends the text.
class Lexer {
public:
  explicit Lexer(std::string_view text) : rest(text) { advance(); }

  std::string_view peek() const { return token; }
  std::string_view take();
  std::string_view takeWord();
  uint32_t takeCount();
  bool accept(std::string_view expected);
  void expect(std::string_view expected);
  /// Skips what is left of the line of the token last taken.
  void skipLine();

  /// The line of the token last taken.
  unsigned line() const { return takenLine; }
  /// The text from the next token to its semicolon, on one line.
  std::string peekStatement() const;

private:
  void skipBlanks();
  void advance();

  std::string_view token, rest;
  unsigned tokenLine = 1, takenLine = 1;
};

/// Reads a decimal, hexadecimal, octal or binary integer.
uint64_t parseInteger(std::string_view word);
uint64_t parseDigits(std::string_view digits, int base);

inline bool startsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_PTX_LEXER_H
