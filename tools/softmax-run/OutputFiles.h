// Writes results so that a failed run leaves every file as it was.

#ifndef SOFTMAX_RUN_OUTPUTFILES_H
#define SOFTMAX_RUN_OUTPUTFILES_H

#include "Tensor.h"

namespace mlir::softmax::runner {

class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  /// Removes whatever has not been committed.
  ~OutputFiles();

  /// Makes a temporary file beside `path`, so a bad path is known before a run.
  llvm::Error open(llvm::StringRef path);
  /// One result for each file, or there are no files.
  llvm::Error write(llvm::ArrayRef<Tensor> results);
  /// Moves each temporary file into place.
  llvm::Error commit();

private:
  struct File {
    std::string name;
    /// With links resolved, so that they stay links.
    std::string path;
    /// Empty for a pipe or a device, which is written directly.
    std::string temporary;
  };

  llvm::Error prepare(File &file) const;

  std::vector<File> files;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_OUTPUTFILES_H
