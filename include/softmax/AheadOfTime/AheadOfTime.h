// Compiles a function for every call at once, into an object file for C.

#ifndef SOFTMAX_AHEADOFTIME_AHEADOFTIME_H
#define SOFTMAX_AHEADOFTIME_AHEADOFTIME_H

#include "softmax/Driver/Options.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::softmax {

struct CompiledObject {
  std::string object, header, warnings;
};

/// The names of the C functions start with `name`, or if that is empty with the
/// function's own, as far as C allows.
llvm::Expected<CompiledObject> compileAheadOfTime(llvm::MemoryBufferRef source,
                                                  const ProgramOptions &options,
                                                  llvm::StringRef name);

} // namespace mlir::softmax

#endif // SOFTMAX_AHEADOFTIME_AHEADOFTIME_H
