// Keeps compiled objects on disk, for later processes.

#ifndef SOFTMAX_JIT_OBJECTCACHE_H
#define SOFTMAX_JIT_OBJECTCACHE_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace mlir::softmax {

/// One place in the cache. Whatever goes wrong with it only costs a
/// compilation.
class CacheEntry {
public:
  /// The directory for `ProgramOptions::cacheDir`, or empty for none.
  static std::string findDirectory(llvm::StringRef option);

  /// `key` holds all that the object depends on but the compiler itself.
  CacheEntry(llvm::StringRef directory, llvm::StringRef key);

  std::optional<std::string> load() const;
  void store(llvm::StringRef object) const;

private:
  std::string getChecksum(llvm::StringRef object) const;

  std::string directory, name;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_OBJECTCACHE_H
