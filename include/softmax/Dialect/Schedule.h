#ifndef SOFTMAX_DIALECT_SCHEDULE_H
#define SOFTMAX_DIALECT_SCHEDULE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"

#include "softmax/Dialect/Enums.h.inc"

namespace mlir::softmax {

constexpr int64_t kMaxWidth = 512, kMaxBundle = 16;
/// The workers that run in step on a GPU, and can read each other's registers.
constexpr int64_t kWarp = 32;
/// No multiprocessor holds more at once.
constexpr int64_t kMostResidentGroups = 32, kMostResidentWorkers = 2048;
/// Tensor cores multiply squares of this size, and their factors are copied in
/// pieces of this many elements.
constexpr int64_t kMatrixSize = 16, kCopiedElements = 8;
/// The longest inner sum, and the most values, whose fragments a thread holds.
constexpr int64_t kMaxFragmentDepth = 256, kMaxFragmentBlock = 128,
                  kMaxFragmentSplits = 256;

// The groups of `#softmax.plan`, which documents their fields.

/// What a call must be like.
struct Conditions {
  int64_t capacity = 0;
  int64_t maxRows = 0;
  int64_t merged = 0;
  Alignment alignment = Alignment::None;
  int64_t unaligned = 0;
};

struct TileChoices {
  int64_t across = -1;
  int64_t width = 1;
  int64_t simd = 1;
  int64_t unroll = 1;
  int64_t block = 32;
  int64_t depth = 0;
  int64_t bundle = 1;
  int64_t fold = 1;
  Order order = Order::Interleaved;
};

struct WorkerChoices {
  int64_t workers = 1;
  int64_t rows = 1;
  int64_t cluster = 1;
  int64_t splits = 1;
  int64_t warps = 1;
  int64_t occupancy = 0;
};

struct MemoryChoices {
  Residency residency = Residency::Streaming;
  bool nontemporal = false;
  bool overlap = false;
  bool trailing = false;
  int64_t stages = 1;
  int64_t pace = 0;
};

struct FormChoices {
  bool blocked = false;
  bool quickMax = false;
  bool skip = false;
  bool pairs = false;
};

struct Schedule : Conditions,
                  TileChoices,
                  WorkerChoices,
                  MemoryChoices,
                  FormChoices {
  bool isContiguous() const { return order == Order::Contiguous; }
  bool isAcross() const { return across >= 0; }
  bool usesTensorCores() const { return order == Order::Fragments; }
  /// The rows that a group takes on tensor cores.
  int64_t getRowsOfTile() const { return kMatrixSize * unroll * warps; }
  /// Whether products are tiled, with their lanes along the row.
  bool tilesAlong() const {
    return depth != 0 && !isAcross() && !usesTensorCores();
  }
  /// The rows of a bundle that a worker holds in registers.
  int64_t getMembers() const { return isAcross() ? bundle : 1; }
  /// Whether a group's `rows` workers divide an inner sum among them.
  bool sharesDepth() const { return depth != 0 && rows > 1; }
  bool isMerged(unsigned axis) const { return (merged >> axis & 1) != 0; }
  bool isAligned(unsigned buffer) const {
    return alignment != Alignment::None && (unaligned >> buffer & 1) == 0;
  }
  /// The number of elements that aligned accesses are a multiple of.
  int64_t getAlignmentUnit() const { return isContiguous() ? simd : width; }
  int64_t getThreadsPerGroup() const { return workers * rows; }
  int64_t getWorkersPerRow() const { return workers * cluster; }
  /// The indices of a row that all of its workers take in one block each.
  int64_t getBlockSpan() const { return block * getWorkersPerRow(); }

  /// The longest row that fits, or 0 if any does.
  int64_t getLongestRow() const {
    if (residency != Residency::Registers)
      return capacity;
    return capacity == 0 ? getBlockSpan() : std::min(capacity, getBlockSpan());
  }

  /// Checks the fields against their ranges and each other.
  LogicalResult verify(function_ref<InFlightDiagnostic()> emitError) const;

  bool operator==(const Schedule &other) const;
};

// NOLINTNEXTLINE(readability-identifier-naming): LLVM's name
llvm::hash_code hash_value(const Schedule &schedule);

/// Of a `#softmax.plan` or a `#softmax.schedule`.
Schedule getSchedule(Attribute attribute);

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_SCHEDULE_H
