// Loads object files into this process.

#ifndef SOFTMAX_JIT_LINKER_H
#define SOFTMAX_JIT_LINKER_H

#include "softmax/Runtime.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir::softmax {

/// Objects may call the runtime and libm. Their code lasts as long as this.
class Linker {
public:
  Linker();
  ~Linker();

  llvm::Expected<SoftmaxRtEntry> load(llvm::StringRef object,
                                      llvm::StringRef entry);

private:
  /// What ORC reports apart from the lookup that it fails.
  std::string cause;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  unsigned loaded = 0;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_LINKER_H
