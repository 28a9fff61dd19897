// The --tune option: gives the tuner the user's call to time.

#ifndef SOFTMAX_RUN_TUNE_H
#define SOFTMAX_RUN_TUNE_H

#include "Device.h"

#include "softmax/Tuner/Tuner.h"

namespace mlir::softmax::runner {

/// `device` is null for the CPU, where this overwrites `call`'s results.
llvm::Expected<Tuning> tuneCall(llvm::MemoryBufferRef source,
                                const ProgramOptions &options,
                                const HostCall &call, Device *device);

/// For the user, who is told that it went into `path`.
std::string describeTuning(const Tuning &tuning, llvm::StringRef path);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_TUNE_H
