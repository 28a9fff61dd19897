#include "softmax/Schedule/Roles.h"

using namespace mlir;
using namespace mlir::softmax;

Roles::Roles(KernelOp kernel, const AxisAnalysis &analysis,
             const Schedule &schedule) {
  if (schedule.depth != 0)
    product = ProductAxes::find(kernel, analysis);
  if (!product) {
    rowAxis = analysis.getRowAxis();
    batchAxes = analysis.getBatchAxes(rowAxis);
    if (rowAxis)
      rowCollectives = analysis.getRowCollectives(*rowAxis);
    return;
  }
  rowAxis = product->swept;
  batchAxes = product->batch;
  tilesProducts = product->query &&
                  (schedule.tilesAlong() || schedule.across == *product->query);
  for (auto collective : kernel.getBody()->getOps<CollectiveOpInterface>())
    if (collective.needsSweep() &&
        positionOf(collective.getAxis()) == rowAxis &&
        (analysis.axesOf(collective.getOperation()) & product->indexed).empty())
      rowCollectives.push_back(collective);
}
