// Compiles a function for every call at once, into an object file for C.

#ifndef SOFTMAX_JIT_AHEADOFTIME_H
#define SOFTMAX_JIT_AHEADOFTIME_H

#include "softmax/Jit/Program.h"

namespace mlir::softmax {

struct CompiledObject {
  std::string object, header;
};

/// The names of the C functions start with `name`, or if that is empty with the
/// function's own, as far as C allows.
llvm::Expected<CompiledObject> compileAheadOfTime(llvm::MemoryBufferRef source,
                                                  const ProgramOptions &options,
                                                  llvm::StringRef name);

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_AHEADOFTIME_H
