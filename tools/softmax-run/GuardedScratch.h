// Guards around the memory that a call takes for itself.

#ifndef SOFTMAX_RUN_GUARDEDSCRATCH_H
#define SOFTMAX_RUN_GUARDEDSCRATCH_H

#include "HostMemory.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::softmax::runner {

/// While `call` runs, each scratch buffer, workspace and temporary on the host
/// lies between guards, as a tensor does, and starts out as NaN. Fails if one
/// was written outside its bytes, or never freed.
llvm::Error runWithGuardedScratch(GuardedMemory::Fit fit,
                                  llvm::function_ref<llvm::Error()> call);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_GUARDEDSCRATCH_H
