// Spares the blocked form from computing a costly score twice.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_BLOCKSCORES_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_BLOCKSCORES_H

#include "KernelToLoops/MatrixProduct.h"
#include "KernelToLoops/RowBlock.h"

namespace mlir::softmax {

/// Holds a block's scores on the stack, from the loop that finds their max to
/// the one that takes their exponentials. Tiles in registers need no such help.
class BlockScores {
public:
  /// Whether the schedule has such loops, and `score` costs more than a store.
  static bool isWorthwhile(Emission &emission, Value score);

  BlockScores(Scope &row, Value score, const RowBlock &block);

  void keep(Tile &tile);
  void recall(Tile &tile);

private:
  CodeBuilder &b;
  Value score;
  /// Has a row for each index of the block.
  PackedMatrix kept;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_BLOCKSCORES_H
