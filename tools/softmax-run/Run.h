// One run of softmax-run, from the source to the output files.

#ifndef SOFTMAX_RUN_RUN_H
#define SOFTMAX_RUN_RUN_H

#include "Options.h"

namespace mlir::softmax::runner {

/// Compiles `source`, and prints the stage that --emit names.
llvm::Error emitStage(llvm::MemoryBufferRef source, const Options &options);

/// Compiles and runs `source`, and does with its results what `options` say.
llvm::Error runProgram(llvm::MemoryBufferRef source, const Options &options);

/// Flushes standard output, and reports a write to it that has failed.
llvm::Error finishPrinting();

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_RUN_H
