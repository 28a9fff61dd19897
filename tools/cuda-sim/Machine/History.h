//===- History.h - Who touched which bytes, to find races -----------------===//
//
// Two accesses race if they overlap, one of them writes, and no barrier lies
// between them. That is a property of the program, so it is found whichever of
// the two the simulator happened to run first.
//
//===----------------------------------------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_HISTORY_H
#define SOFTMAX_CUDA_SIM_MACHINE_HISTORY_H

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

namespace cudasim {

class Warp;

/// One access by a thread of the running cluster.
struct Stamp {
  /// The `lane` of an asynchronous store, whose `warp` is its mbarrier's index.
  static constexpr uint8_t asynchronous = 0xff;
  /// The `lane` of an access that all lanes make together.
  static constexpr uint8_t wholeWarp = 0xfe;

  /// The cluster's clock, which each barrier advances. For a copy, its group.
  uint32_t time;
  /// The warp's index in the cluster.
  uint16_t warp;
  uint8_t lane;
  bool isCopy = false;
};

struct Conflict {
  bool wasWrite;
  /// Absent for an access by an earlier cluster.
  std::optional<Stamp> stamp;
};

/// The accesses of one launch to one piece of memory. Nothing orders two
/// clusters, so a bit a byte is all that stays of those that have finished.
class History {
public:
  /// Past so many records, one cluster's further accesses are checked but leave
  /// only their bits.
  static constexpr size_t maxRecords = 1 << 22;

  explicit History(uint64_t size);

  /// Notes an aligned access, and returns one that it races with, preferring a
  /// read.
  std::optional<Conflict> note(const Warp &warp, unsigned lane, uint64_t offset,
                               unsigned size, bool isWrite, Stamp stamp);
  /// How many of the bytes have been written.
  unsigned countWritten(uint64_t offset, unsigned size) const;
  /// Ends a cluster. Its accesses race with later ones if the memory lives on.
  void finishCluster(bool memoryLivesOn);

private:
  static constexpr unsigned lineSize = 64;
  /// One bit for each byte of a line.
  using Bytes = uint64_t;

  /// The arrays here and in OpenLine are indexed by `isWrite`.
  struct Line {
    Bytes byEarlierClusters[2];
    /// An index into `openLines`, or 0.
    uint32_t open;
  };
  /// A line that the running cluster has touched.
  struct OpenLine {
    Line *line;
    Bytes touched[2];
    /// The heads of lists in `records`. Index 0 ends a list.
    uint32_t newest[2];
  };
  struct Record {
    Bytes bytes;
    Stamp stamp;
    uint32_t next;
  };

  static Bytes bytesOf(uint64_t offset, unsigned size) {
    return ((Bytes(1) << size) - 1) << (offset % lineSize);
  }
  std::optional<Stamp> findUnordered(uint32_t &head, Bytes bytes,
                                     const Warp &warp, unsigned lane,
                                     bool supersedes);
  void prepend(uint32_t &head, Bytes bytes, Stamp stamp);

  /// From calloc, so that lines never touched cost nothing.
  std::unique_ptr<Line[], decltype(&std::free)> lines;
  std::vector<OpenLine> openLines{1};
  std::vector<Record> records{1};
  uint32_t freeRecords = 0;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_HISTORY_H
