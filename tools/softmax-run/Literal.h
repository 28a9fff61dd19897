// Values written on the command line, such as 2x2xf32=1,2,3,4.

#ifndef SOFTMAX_RUN_LITERAL_H
#define SOFTMAX_RUN_LITERAL_H

#include "Tensor.h"

#include <optional>

namespace mlir::softmax::runner {

struct Literal {
  ValueType type;
  bool isRandom = false;
  /// Unless it is random: every element in C order, or one that stands for all.
  std::vector<char> elements;

  /// Whether `text` has the form of a literal, right or wrong, and not of a
  /// file's name.
  static bool isMeant(llvm::StringRef text);
  static llvm::Expected<Literal> parse(llvm::StringRef text);

  void writeTo(const Tensor &tensor) const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_LITERAL_H
