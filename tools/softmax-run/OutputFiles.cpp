#include "OutputFiles.h"

#include "Messages.h"
#include "Npy.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

namespace fs = llvm::sys::fs;

OutputFiles::~OutputFiles() {
  for (File &file : files)
    if (!file.temporary.empty())
      std::remove(file.temporary.c_str());
}

Error OutputFiles::prepare(File &file) const {
  fs::file_status status;
  bool exists = !fs::status(file.name, status);
  if (fs::is_directory(status))
    return errorCodeToError(make_error_code(std::errc::is_a_directory));
  if (file.name == "-" || fs::is_other(status))
    return Error::success();

  std::error_code failure;
  file.path = std::filesystem::weakly_canonical(
      std::filesystem::absolute(file.name, failure), failure);
  if (!failure && exists)
    failure = fs::access(file.path, fs::AccessMode::Write);
  if (failure)
    return errorCodeToError(failure);
  if (any_of(files, [&](const File &other) { return other.path == file.path; }))
    return makeError("it is the output of two results");

  file.temporary =
      formatv("{0}/.softmax-run-{1}-{2}.tmp", sys::path::parent_path(file.path),
              getpid(), files.size());
  int descriptor;
  if ((failure =
           fs::openFileForWrite(file.temporary, descriptor, fs::CD_CreateNew)))
    return errorCodeToError(failure);
  sys::RemoveFileOnSignal(file.temporary);
  if (exists)
    fchmod(descriptor, status.permissions() | fs::owner_write);
  close(descriptor);
  return Error::success();
}

Error OutputFiles::open(StringRef path) {
  File file{path.str(), "", ""};
  if (Error error = prepare(file))
    return about("cannot write " + path, std::move(error));
  files.push_back(std::move(file));
  return Error::success();
}

static std::error_code writeFile(StringRef path, const Tensor &tensor) {
  std::error_code failure;
  raw_fd_ostream stream(path, failure);
  if (failure)
    return failure;
  writeNpy(tensor, stream);
  // Some file systems report a full disk only when the file is closed.
  if (path == "-")
    stream.flush();
  else
    stream.close();
  failure = stream.error();
  stream.clear_error();
  return failure;
}

Error OutputFiles::write(ArrayRef<Tensor> results) {
  for (auto [file, result] : zip(files, results))
    if (std::error_code failure = writeFile(
            file.temporary.empty() ? file.name : file.temporary, result))
      return about("cannot write " + file.name, errorCodeToError(failure));
  return Error::success();
}

Error OutputFiles::commit() {
  for (File &file : files) {
    if (file.temporary.empty())
      continue;
    if (std::error_code failure = fs::rename(file.temporary, file.path))
      return about("cannot write " + file.name, errorCodeToError(failure));
    file.temporary.clear();
  }
  return Error::success();
}
