#include "softmax/Driver/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <unistd.h>

using namespace llvm;
namespace fs = sys::fs;

Expected<std::string> mlir::softmax::readFile(StringRef path, size_t limit) {
  constexpr size_t kChunkBytes = 1 << 16;
  Expected<fs::file_t> file =
      path == "-" ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  scope_exit close([&] {
    if (path != "-")
      (void)fs::closeFile(*file);
  });
  std::string text;
  std::vector<char> chunk(kChunkBytes);
  while (text.size() <= limit) {
    Expected<size_t> count = fs::readNativeFile(*file, chunk);
    if (!count)
      return count.takeError();
    if (*count == 0)
      return text;
    text.append(chunk.data(), *count);
  }
  return createStringError("it is larger than the limit of %zu MiB",
                           limit >> 20);
}

Error mlir::softmax::replaceFile(StringRef path, StringRef contents,
                                 bool isPrecious) {
  // A model for `createUniqueFile` would have a `%` of the user's replaced too.
  SmallString<32> suffix;
  fs::createUniquePath(".%%%%%%%%%%%%.tmp", suffix, /*MakeAbsolute=*/false);
  std::string temporary = (path + suffix).str();
  int file = -1;
  if (std::error_code failure =
          fs::openFileForWrite(temporary, file, fs::CD_CreateNew))
    return errorCodeToError(failure);
  if (ErrorOr<fs::perms> permissions = fs::getPermissions(path))
    (void)fs::setPermissions(file, *permissions);

  raw_fd_ostream stream(file, /*shouldClose=*/true, /*unbuffered=*/true);
  stream << contents;
  std::error_code failure =
      isPrecious && fsync(file) != 0 ? errnoAsErrorCode() : std::error_code();
  stream.close();
  failure = failure ? failure : stream.error();
  stream.clear_error();
  failure = failure ? failure : fs::rename(temporary, path);
  if (failure)
    (void)fs::remove(temporary);
  return errorCodeToError(failure);
}

std::string
mlir::softmax::chooseUserPath(StringRef option, const char *variable,
                              bool (*folder)(SmallVectorImpl<char> &),
                              StringRef name) {
  SmallString<128> path(option.empty() ? std::getenv(variable) : option);
  if (path == "off")
    return "";
  if (path.empty()) {
    // An XDG variable that is empty or relative names no folder.
    if (!folder(path) || !sys::path::is_absolute(path))
      return "";
    sys::path::append(path, "softmax-mlir", name);
  }
  (void)fs::make_absolute(path);
  return std::string(path);
}
