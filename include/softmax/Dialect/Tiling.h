#ifndef SOFTMAX_DIALECT_TILING_H
#define SOFTMAX_DIALECT_TILING_H

#include "softmax/Dialect/Schedule.h"

namespace mlir::softmax {

/// A block with more tiles than this is a loop, unless it is in registers.
constexpr int64_t kMostUnrolledTiles = 16;

/// A sum of floats with more terms than this is compensated.
constexpr int64_t kMostPlainTerms = 32;

/// Rows of a product's result that are summed at once. With two vectors each,
/// that is 12 of AVX2's 16 registers, and 8 loads for 12 multiply-adds.
constexpr int64_t kProductRows = 6;

/// The fields of `#softmax.tiling`, which documents them.
struct Tiling {
  Order order = Order::Contiguous;
  int64_t capacity = 0;
  int64_t block = 0;
  int64_t lanes = 1;
  int64_t copies = 1;
  int64_t simd = 1;
  int64_t fold = 1;
  int64_t workers = 1;
  int64_t stride = 1;
  int64_t group = 1;
  int64_t rows = 1;
  int64_t splits = 1;
  int64_t stages = 1;
  bool once = false;
  bool unrolled = false;
  bool whole = false;
  bool full = false;
  bool shifts = false;
  bool products = false;

  /// The indices that all workers take in one block each.
  int64_t getBlockSpan() const { return block * workers; }
  bool isFragments() const { return order == Order::Fragments; }
  /// Whether a worker has all of its indices in registers at once.
  bool isResident() const { return unrolled && (once || block == 0); }

  bool operator==(const Tiling &other) const;
};

// NOLINTNEXTLINE(readability-identifier-naming): LLVM's name
llvm::hash_code hash_value(const Tiling &tiling);

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_TILING_H
