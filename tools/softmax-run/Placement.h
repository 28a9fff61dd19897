// The --place option, which lays a buffer out as real callers' may be.

#ifndef SOFTMAX_RUN_PLACEMENT_H
#define SOFTMAX_RUN_PLACEMENT_H

#include "Layout.h"

#include <optional>

namespace mlir::softmax::runner {

/// Such as "arg1:offset=1,pad=47" or "result1:over=arg1".
struct Placement {
  bool isResult = false;
  /// None for every tensor among the arguments, or among the results.
  std::optional<unsigned> index;

  bool transposed = false;
  bool tight = false;
  int64_t offset = 0;
  int64_t pad = 0;
  /// The argument whose memory and layout a result takes.
  std::optional<unsigned> over;

  static llvm::Expected<Placement> parse(llvm::StringRef text);

  /// Refuses a buffer that the function does not have.
  llvm::Error check(const Signature &signature) const;
  bool covers(bool result, unsigned position) const {
    return isResult == result && index.value_or(position) == position;
  }
  void applyTo(Layout &layout) const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_PLACEMENT_H
