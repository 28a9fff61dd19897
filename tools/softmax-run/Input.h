// Where one argument's values come from.

#ifndef SOFTMAX_RUN_INPUT_H
#define SOFTMAX_RUN_INPUT_H

#include "Literal.h"
#include "NpyHeader.h"
#include "Random.h"

namespace mlir::softmax::runner {

/// Its shape is known before its values are read, so that a call can be checked
/// before memory is set aside for it.
class Input {
public:
  /// `text` is a literal or the name of a .npy file.
  static llvm::Expected<Input> open(llvm::StringRef text,
                                    const ValueType &argument);
  /// Takes over `file`.
  static llvm::Expected<Input> fromNpy(std::FILE *file,
                                       const ValueType &argument);
  static llvm::Expected<Input> fromLiteral(Literal literal,
                                           const ValueType &argument);

  /// Dense, and in the order in which the values come.
  const Layout &getLayout() const { return layout; }

  /// Fills `tensor`, once. The result is a note for the user, or empty.
  llvm::Expected<std::string> read(const Tensor &tensor,
                                   const RandomSource &random);

private:
  Layout layout;
  Literal literal;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file{nullptr, std::fclose};
  NpyHeader header;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_INPUT_H
