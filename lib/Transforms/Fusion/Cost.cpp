#include "Cost.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::softmax;

static bool isCostly(Operation &op) {
  return isa<math::MathDialect>(op.getDialect()) &&
         !isa<math::AbsFOp, math::AbsIOp, math::CopySignOp, math::FmaOp>(op);
}

KernelCost::KernelCost(KernelOp kernel) {
  AxisAnalysis analysis(kernel);
  AxisSet axes;
  for (auto [axis, extent] : llvm::enumerate(kernel.getExtents())) {
    sweeps = std::max(sweeps, analysis.countSweeps(axis));
    if (!isOneInteger(extent))
      axes = axes | AxisSet::of(axis);
  }
  rowAxis = analysis.getRowAxis();
  batchAxes = analysis.getBatchAxes(rowAxis) & axes;

  for (Operation &op : kernel.getBody()->without_terminator()) {
    ++ops;
    hasCostlyOps |= isCostly(op);
    hasCollectives |= isa<CollectiveOpInterface>(op);
    if (auto collective = dyn_cast<CollectiveOpInterface>(op);
        collective && collective.needsSweep())
      visit(collective, analysis);
  }
  if (rowAxis)
    for (CollectiveOpInterface sweep : analysis.getRowCollectives(*rowAxis))
      if (analysis.axesOf(sweep.getOperation()).contains(batchAxes))
        --strayReductions;

  AxisSet row = rowAxis ? AxisSet::of(*rowAxis) : AxisSet();
  for (unsigned buffer = 0; buffer < kernel.getNumBuffers(); ++buffer) {
    AxisSet covered = AxisSet::of(kernel.getMap(buffer));
    if (buffer < kernel.getInputs().size()) {
      fullInputs += covered.contains(axes) ? 1 : 0;
      continue;
    }
    writesRows |= !(covered & row).empty();
    outputsShareRows &= (covered & axes) - row == batchAxes;
  }
}

void KernelCost::visit(CollectiveOpInterface collective,
                       const AxisAnalysis &analysis) {
  ++reductions;
  ++strayReductions;
  if (rowAxis && analysis.axesOf(collective.getOperation()).contains(*rowAxis))
    ++innerReductions;
  reducesOnlyAlongRows &= positionOf(collective.getAxis()) == rowAxis;
  auto reduce = dyn_cast<ReduceOp>(*collective);
  reducesOnlyToMaxima &= reduce && reduce.getKind() == ReduceKind::Max;
  if (!reduce || reduce.getKind() != ReduceKind::Add)
    return;
  if (auto product = reduce.getValue().getDefiningOp<arith::MulFOp>())
    contracts |= llvm::all_of(product->getOperands(), [&](Value factor) {
      return analysis.varies(factor, positionOf(reduce.getAxis()));
    });
}
