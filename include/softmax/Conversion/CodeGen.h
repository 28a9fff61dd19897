// From the LLVM dialect to machine code, for hosts and GPUs alike.

#ifndef SOFTMAX_CONVERSION_CODEGEN_H
#define SOFTMAX_CONVERSION_CODEGEN_H

#include "softmax/Schedule/Machine.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::softmax {

enum class CodeFormat : uint8_t { LLVM, Assembly, Object };

/// Registers x86, AArch64 and NVPTX with LLVM, the first time that it is
/// called.
void initializeTargets();

/// Translates, optimises and compiles a `builtin.module` or a `gpu.module`. A
/// GPU's assembly is PTX.
llvm::Expected<std::string>
generateCode(Operation *module, const Machine &machine, CodeFormat format);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_CODEGEN_H
