// What the lowering will make of a kernel, as far as fusion needs to know.

#ifndef SOFTMAX_LIB_TRANSFORMS_FUSION_COST_H
#define SOFTMAX_LIB_TRANSFORMS_FUSION_COST_H

#include "softmax/Dialect/AxisAnalysis.h"

namespace mlir::softmax {

struct KernelCost {
  explicit KernelCost(KernelOp kernel);

  std::optional<unsigned> rowAxis;
  /// Without those of extent 1.
  AxisSet batchAxes;
  unsigned ops = 0;
  /// The most sweeps along any axis.
  unsigned sweeps = 0;
  /// Collectives that visit a whole axis.
  unsigned reductions = 0;
  /// Those that are not one sweep of each row: inner loops, and reductions that
  /// several rows repeat.
  unsigned strayReductions = 0;
  /// Those that are taken anew for each index of a row.
  unsigned innerReductions = 0;
  bool reducesOnlyAlongRows = true;
  bool reducesOnlyToMaxima = true;
  /// Whether it takes a dot product.
  bool contracts = false;
  /// Whether it has an op of `math` that takes many instructions.
  bool hasCostlyOps = false;
  bool hasCollectives = false;
  bool writesRows = false;
  /// Whether all outputs have the same axes, but for the row axis.
  bool outputsShareRows = true;
  /// Inputs that vary along every axis.
  unsigned fullInputs = 0;

private:
  void visit(CollectiveOpInterface collective, const AxisAnalysis &analysis);
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_FUSION_COST_H
