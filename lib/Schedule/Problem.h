// A call reduced to the few numbers that each target's choice works from.

#ifndef SOFTMAX_SCHEDULE_PROBLEM_H
#define SOFTMAX_SCHEDULE_PROBLEM_H

#include "Geometry.h"

namespace mlir::softmax {

/// Longer rows gain less from lying side by side than transposing them costs.
int64_t getLongestPanelRow(const KernelProfile &profile);

/// A worker merges the slices of a tile across rows one after another, and the
/// errors of more would add up.
constexpr int64_t kMostSerialSlices = 16;

struct Problem {
  const KernelProfile &profile;
  const Machine &machine;
  const PinnedFields &pinned;

  /// Rows, or "very many" where the choice must not depend on them.
  int64_t rows = 1;
  int64_t length = 1;
  /// The extent of the axis that tiles lie across, if they do.
  int64_t extentAcross = 1;
  /// Whether the bulk of the data is contiguous under a tile.
  bool contiguous = true;
  /// Whether tiles lie across short, contiguous rows, which a CPU transposes.
  bool fitsPanel = false;

  /// The narrowest float that tiles move, and the bytes moved in all.
  int64_t elementBytes = 4;
  int64_t trafficBytes = 0;
  /// Whether each element is merged by itself, so that blocks gain nothing.
  bool perElement = false;
  bool batchInvariant = false;
};

inline int64_t ceilPowerOfTwo(int64_t value) {
  return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(value));
}

/// Rounds up to a power of two or one and a half times one, so that nearby
/// sizes share their code.
int64_t roundToBucket(int64_t size);

/// Each completes a schedule whose `merged` and `across` are set, but for its
/// alignment. The CPU asks for alignment by setting it to `peeled`.
void chooseForCPU(const Problem &problem, Schedule &schedule);
void chooseForGPU(const Problem &problem, Schedule &schedule);

/// Each settles the alignment of a schedule that is otherwise complete.
void chooseAlignment(const Problem &problem, const Geometry &geometry,
                     Schedule &schedule);
void chooseAlignmentForDepth(const KernelProfile &profile,
                             const Geometry &geometry, Schedule &schedule);

struct ProductSizes {
  /// `depth` is that of the longest inner sum.
  int64_t depth, values, queries;
  /// The neighbouring rows that have the same keys and values.
  int64_t sharers;
  /// What all depths and `values` are multiples of.
  int64_t grain = 0;
  /// The rows of each query on tensor cores, or 0 if the last has fewer.
  int64_t group = 1;
};

/// False if the kernel, the sizes or the pinned fields do not suit them.
bool chooseForTensorCores(const Problem &problem, const Geometry &geometry,
                          const ProductSizes &sizes, Schedule &schedule);

/// For a profile with a product. False if the sizes or the pinned fields leave
/// it to the choices above, under which the inner sum is a loop.
bool chooseForProduct(const Problem &problem, const ProductSizes &sizes,
                      Schedule &schedule);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_PROBLEM_H
