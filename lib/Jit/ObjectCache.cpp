// An entry is a checksum and then an object file.

#include "ObjectCache.h"

#include "softmax/Driver/Files.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <link.h>

using namespace llvm;
using mlir::softmax::CacheEntry;

static constexpr size_t kMaxCacheBytes = 128 << 20;
static constexpr size_t kMaxEntries = 2048;
static constexpr size_t kDigestLength = 40;

static std::string digest(StringRef first, StringRef second) {
  BLAKE3 hash;
  hash.update(first);
  hash.update(second);
  return toHex(hash.final<kDigestLength / 2>(), /*LowerCase=*/true);
}

/// Adds the notes of the loaded program or library that holds `code`. Among
/// them is the linker's hash of its contents.
static void appendNotes(const void *code, std::string &notes) {
  std::pair<uintptr_t, std::string &> search(reinterpret_cast<uintptr_t>(code),
                                             notes);
  auto visit = [](dl_phdr_info *object, size_t, void *context) -> int {
    auto &[address, notes] = *static_cast<decltype(search) *>(context);
    ArrayRef segments(object->dlpi_phdr, object->dlpi_phnum);
    bool holdsCode = false;
    for (const auto &segment : segments)
      holdsCode |=
          segment.p_type == PT_LOAD &&
          address - object->dlpi_addr - segment.p_vaddr < segment.p_memsz;
    for (const auto &segment : segments)
      if (holdsCode && segment.p_type == PT_NOTE)
        notes.append(
            reinterpret_cast<const char *>(object->dlpi_addr + segment.p_vaddr),
            segment.p_memsz);
    return holdsCode;
  };
  dl_iterate_phdr(visit, &search);
}

/// Changes with every build of this compiler, of MLIR or of LLVM.
static std::string describeCompiler() {
  std::string notes;
  appendNotes(reinterpret_cast<void *>(describeCompiler), notes);
  appendNotes(reinterpret_cast<void *>(mlir::verify), notes);
  appendNotes(reinterpret_cast<void *>(pruneCache), notes);
  return notes;
}

std::string CacheEntry::findDirectory(StringRef option) {
  return chooseUserPath(option, "SOFTMAX_CACHE_DIR", sys::path::cache_directory,
                        "kernels");
}

/// `pruneCache` removes only files whose names start so.
CacheEntry::CacheEntry(StringRef directory, StringRef key)
    : directory(directory),
      name("llvmcache-" + digest(describeCompiler(), key)) {}

std::string CacheEntry::getChecksum(StringRef object) const {
  return digest(name, object);
}

std::optional<std::string> CacheEntry::load() const {
  std::string path = directory + "/" + name;
  if (!sys::fs::is_regular_file(path))
    return std::nullopt;
  std::string contents =
      expectedToOptional(readFile(path, kMaxCacheBytes)).value_or("");
  StringRef object = StringRef(contents).substr(kDigestLength);
  if (!StringRef(contents).starts_with(getChecksum(object)))
    return std::nullopt;
  return object.str();
}

void CacheEntry::store(StringRef object) const {
  // Whoever can write an entry can run code in this process.
  (void)sys::fs::create_directories(directory, /*IgnoreExisting=*/true,
                                    sys::fs::owner_all);
  if (errorToBool(replaceFile(directory + "/" + name,
                              getChecksum(object) + object.str(),
                              /*isPrecious=*/false)))
    return;
  CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = std::chrono::hours(30 * 24);
  policy.MaxSizeBytes = kMaxCacheBytes;
  policy.MaxSizeFiles = kMaxEntries;
  pruneCache(directory, policy);
}
