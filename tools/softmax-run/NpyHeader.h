// The header of NumPy's .npy format.

#ifndef SOFTMAX_RUN_NPYHEADER_H
#define SOFTMAX_RUN_NPYHEADER_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <cstdio>
#include <string>

namespace mlir::softmax::runner {

struct NpyHeader {
  /// NumPy's letters. `Void` is how ml_dtypes' bfloat16 is saved.
  enum class Kind : char {
    Float = 'f',
    Signed = 'i',
    Unsigned = 'u',
    Boolean = 'b',
    Void = 'V'
  };

  Kind kind = Kind::Float;
  unsigned elementBytes = 4;
  bool bigEndian = false;
  bool fortranOrder = false;
  llvm::SmallVector<int64_t> shape;

  /// Leaves `file` at the first element. The shape is within the limits.
  static llvm::Expected<NpyHeader> read(std::FILE *file);
  void write(llvm::raw_ostream &stream) const;

  /// Such as "float64".
  std::string getTypeName() const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_NPYHEADER_H
