// Tensors to and from .npy files.

#ifndef SOFTMAX_RUN_NPY_H
#define SOFTMAX_RUN_NPY_H

#include "NpyHeader.h"
#include "Tensor.h"

namespace mlir::softmax::runner {

/// Refuses a file whose type or length cannot be right, before any memory is
/// set aside for it. `file` is at the first element.
llvm::Error checkNpyData(std::FILE *file, const NpyHeader &header,
                         ElementType type);

/// Fills `tensor`, which has the header's shape. The result is a note for the
/// user if the values were converted, and otherwise empty.
llvm::Expected<std::string>
readNpyData(std::FILE *file, const NpyHeader &header, const Tensor &tensor);

/// In C order. NumPy has no bf16, so that is written as f32.
void writeNpy(const Tensor &tensor, llvm::raw_ostream &stream);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_NPY_H
