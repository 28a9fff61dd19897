// Divides a row among its workers, and each worker's share into blocks.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWWALK_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWWALK_H

#include "KernelToLoops/RowBlock.h"

namespace mlir::softmax {

/// The part of an axis that some workers walk together, and who is asking.
struct Slice {
  unsigned axis = 0;
  Value begin, end;
  /// How far the first aligned index is from `begin`. Null unless peeled.
  Value head;
  /// The worker's number among those of the row, and within its group.
  Value worker, thread;
};

/// There are two layouts. With SIMD lanes, a lone worker takes contiguous
/// blocks and masks the ragged end of each. Otherwise the workers take whole
/// tiles in turn, so that neighbours touch neighbouring memory, and the
/// elements before and after the whole tiles are dealt out one by one.
class RowWalk {
public:
  RowWalk(Scope &row, const Schedule &schedule, const Slice &slice);

  /// Whether every row fits one block, so that no running state is needed.
  bool hasOneBlock() const { return only.has_value(); }
  RowBlock &getOnlyBlock() { return *only; }

  /// Loops over the blocks. Going `backwards` starts with what an earlier sweep
  /// left in the cache.
  Values forEachBlock(const Values &carried, bool backwards,
                      function_ref<Values(RowBlock &, Values)> body);

  /// Null unless the row is peeled.
  Value getHead() const { return slice.head; }
  /// Whether a contiguous block is full, whatever the head of a peeled row, and
  /// clear of the slots that the head's masked tile spills into.
  Value isFullInEveryRow(const RowBlock &block);

  /// Scratch holds one base for each block, then one value for each element.
  Value getBaseSlot(const RowBlock &block);
  static Value getScratchSize(CodeBuilder &b, const Schedule &schedule,
                              Value length, bool basesOnly);

private:
  void fill(RowBlock &block);
  void fillContiguous(RowBlock &block);
  void fillMaskedTiles(RowBlock &block);
  void fillInterleaved(RowBlock &block);
  void addEdges(RowBlock &block);

  Scope &row;
  CodeBuilder &b;
  Schedule schedule;
  Slice slice;
  /// A tile's lanes along the row, and those that partial results keep.
  int64_t width, simd;
  /// The aligned part of the slice, and the number of blocks.
  Value bodyBegin, bodyEnd, blocks;
  Value firstValueSlot;
  std::optional<RowBlock> only;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWWALK_H
