// The file in which `--tune` keeps schedules. docs/tuning.md has its format.

#ifndef SOFTMAX_JIT_TUNINGFILE_H
#define SOFTMAX_JIT_TUNINGFILE_H

#include "softmax/Driver/TuningKey.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace mlir::softmax {

struct TuningEntry {
  TuningKey key;
  std::string schedule;
  /// Only for people to read.
  std::string call;
  int64_t nanoseconds = 0, untunedNanoseconds = 0;
};

/// The path for `ProgramOptions::tuningFile`, or empty for none.
std::string findTuningFile(llvm::StringRef option);

/// A file that does not exist has no entries.
llvm::Expected<TunedSchedules> readTuningFile(llvm::StringRef path);

/// Replaces the entries with these keys, and keeps all else that the file holds
/// by then. One that is damaged or of a newer version is left as it is.
llvm::Error updateTuningFile(llvm::StringRef path,
                             llvm::ArrayRef<TuningEntry> entries);

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_TUNINGFILE_H
