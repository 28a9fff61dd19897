// Whole files, read within a limit and replaced at once.

#ifndef SOFTMAX_DRIVER_FILES_H
#define SOFTMAX_DRIVER_FILES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace mlir::softmax {

constexpr size_t kMaxSourceBytes = 64 << 20;

/// "-" is standard input. Stops at `limit`, since a pipe may never end.
llvm::Expected<std::string> readFile(llvm::StringRef path, size_t limit);

/// Readers see the old contents or the new. If `isPrecious`, so they do after a
/// power cut. Unlike `llvm::writeToOutput` it installs no signal handlers,
/// which a library must not.
llvm::Error replaceFile(llvm::StringRef path, llvm::StringRef contents,
                        bool isPrecious);

/// The path that `option` names, or else `variable`, or else
/// softmax-mlir/`name` in the user's `folder`. Empty if that is "off" or there
/// is no such folder.
std::string chooseUserPath(llvm::StringRef option, const char *variable,
                           bool (*folder)(llvm::SmallVectorImpl<char> &),
                           llvm::StringRef name);

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_FILES_H
