// Enough algebra on sums of sizes to see where a front end's slice lies.

#ifndef SOFTMAX_TRANSFORMS_SIZESUM_H
#define SOFTMAX_TRANSFORMS_SIZESUM_H

#include "softmax/Transforms/Size.h"

namespace mlir::softmax {

/// A constant, plus some sizes and less some others. Sums that compare equal
/// are equal in every call; the others may be too.
class SizeSum {
public:
  explicit SizeSum(const Size &size = Size(0));
  static SizeSum of(OpFoldResult value);

  SizeSum operator+(const SizeSum &other) const;
  SizeSum operator-(const SizeSum &other) const;
  bool operator==(const SizeSum &other) const;
  bool operator!=(const SizeSum &other) const { return !(*this == other); }
  /// Whether that holds in every call.
  bool isAtLeast(const SizeSum &other) const;
  /// The one size that it is, if it is no more than that.
  std::optional<Size> getSize() const;

private:
  int64_t constant = 0;
  SmallVector<Size, 2> added, subtracted;
};

} // namespace mlir::softmax

#endif // SOFTMAX_TRANSFORMS_SIZESUM_H
