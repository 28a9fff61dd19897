// The --place option, which lays a buffer out as real callers' may be.

#ifndef SOFTMAX_RUN_PLACEMENT_H
#define SOFTMAX_RUN_PLACEMENT_H

#include "Layout.h"

#include <optional>

namespace mlir::softmax::runner {

/// Such as "arg1:offset=1,pad=47" or "result1:over=arg1".
struct Placement {
  enum class Group : uint8_t { Arguments, Results, Scratch };
  Group group = Group::Arguments;
  /// None for every tensor among the arguments, or among the results.
  std::optional<unsigned> index;

  bool transposed = false;
  std::optional<GuardedMemory::Fit> fit;
  int64_t offset = 0;
  int64_t pad = 0;
  llvm::SmallVector<int64_t, 4> strides;
  /// The argument whose memory and layout a result takes.
  std::optional<unsigned> over;

  static llvm::Expected<Placement> parse(llvm::StringRef text);

  /// Refuses a buffer that the function does not have, or of another rank.
  llvm::Error check(const Signature &signature) const;
  bool covers(Group other, unsigned position) const {
    return group == other && index.value_or(position) == position;
  }
  void applyTo(Layout &layout) const;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_PLACEMENT_H
