// The C functions of an object that is compiled ahead of time.

#ifndef SOFTMAX_AHEADOFTIME_CINTERFACE_H
#define SOFTMAX_AHEADOFTIME_CINTERFACE_H

#include "softmax/Driver/Signature.h"
#include "softmax/Schedule/Machine.h"

namespace mlir::softmax {

struct CInterface {
  /// A C identifier, which each function's name adds a suffix to.
  std::string name;
  const Signature &signature;
  const Machine &machine;
  /// For each result, a bit for each argument that it may be written over.
  std::vector<uint64_t> mayOverwrite;

  std::string writeHeader() const;
  /// The functions in the LLVM dialect. They pass two `SoftmaxRtEntry`s on to
  /// the runtime.
  std::string writeDefinitions(llvm::StringRef entry,
                               llvm::StringRef sizes) const;
};

} // namespace mlir::softmax

#endif // SOFTMAX_AHEADOFTIME_CINTERFACE_H
