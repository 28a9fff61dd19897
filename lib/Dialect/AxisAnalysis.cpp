#include "softmax/Dialect/AxisAnalysis.h"

using namespace mlir;
using namespace mlir::softmax;

AxisSet AxisSet::of(AffineMap map) {
  AxisSet axes;
  for (unsigned axis = 0; axis < map.getNumDims(); ++axis)
    if (map.isFunctionOfDim(axis))
      axes = axes | of(axis);
  return axes;
}

SmallVector<unsigned> AxisSet::list() const {
  SmallVector<unsigned> axes;
  for (unsigned axis = 0; axis < kMaxAxes; ++axis)
    if (contains(axis))
      axes.push_back(axis);
  return axes;
}

AxisAnalysis::AxisAnalysis(KernelOp kernel) : kernel(kernel) {
  for (unsigned axis = 0; axis < kernel.getNumAxes(); ++axis)
    facts[kernel.getAxis(axis)].axes = AxisSet::of(axis);
  for (unsigned input = 0; input < kernel.getInputs().size(); ++input)
    facts[kernel.getElement(input)].axes = AxisSet::of(kernel.getMap(input));
  for (Operation &op : kernel.getBody()->without_terminator())
    visit(op);
}

void AxisAnalysis::visit(Operation &op) {
  auto collective = dyn_cast<CollectiveOpInterface>(op);
  auto reduction = dyn_cast<ReductionOpInterface>(op);
  for (OpResult value : op.getResults()) {
    Facts result;
    for (auto [number, operand] : llvm::enumerate(op.getOperands())) {
      Facts known = facts.lookup(operand);
      if (!reduction || reduction.dependsOn(value.getResultNumber(), number))
        result.axes = result.axes | known.axes;
      for (auto [sweeps, needed] : llvm::zip(result.sweeps, known.sweeps))
        sweeps = std::max(sweeps, needed);
    }
    if (collective) {
      unsigned axis = positionOf(collective.getAxis());
      result.axes = result.axes - AxisSet::of(axis);
      result.sweeps[axis] += collective.needsSweep() ? 1 : 0;
    }
    facts[value] = result;
  }
}

AxisSet AxisAnalysis::axesOf(Operation *op) const {
  AxisSet axes;
  for (Value result : op->getResults())
    axes = axes | axesOf(result);
  return axes;
}

unsigned AxisAnalysis::countSweeps(unsigned axis) const {
  unsigned reducing = 0;
  bool writes = false;
  for (auto [output, value] : llvm::enumerate(kernel.getYielded())) {
    reducing = std::max(reducing, sweepsBefore(value, axis));
    writes |= kernel.getOutputMap(output).isFunctionOfDim(axis);
  }
  return reducing + (writes ? 1 : 0);
}

/// The axes that `top_k` ops lay their results along.
static AxisSet getRankAxes(KernelOp kernel) {
  AxisSet axes;
  for (TopKOp topK : kernel.getBody()->getOps<TopKOp>())
    axes = axes | AxisSet::of(positionOf(topK.getRank()));
  return axes;
}

AxisSet AxisAnalysis::getBatchAxes(std::optional<unsigned> rowAxis) const {
  AxisSet batch = AxisSet::of(kernel.getOutputMap(0));
  for (unsigned output = 1; output < kernel.getOutputs().size(); ++output)
    batch = batch & AxisSet::of(kernel.getOutputMap(output));
  batch = batch - getRankAxes(kernel);
  return rowAxis ? batch - AxisSet::of(*rowAxis) : batch;
}

SmallVector<CollectiveOpInterface>
AxisAnalysis::getRowCollectives(unsigned rowAxis) const {
  AxisSet batch = getBatchAxes(rowAxis);
  SmallVector<CollectiveOpInterface> found;
  for (auto collective : kernel.getBody()->getOps<CollectiveOpInterface>()) {
    AxisSet axes = axesOf(collective.getOperation());
    if (auto topK = dyn_cast<TopKOp>(*collective))
      axes = axes - AxisSet::of(positionOf(topK.getRank()));
    if (collective.needsSweep() &&
        positionOf(collective.getAxis()) == rowAxis && batch.contains(axes))
      found.push_back(collective);
  }
  return found;
}

std::optional<unsigned> AxisAnalysis::getRowAxis() const {
  std::optional<unsigned> best;
  for (unsigned axis = 0; axis < kernel.getNumAxes(); ++axis)
    if (!getRankAxes(kernel).contains(axis) &&
        !getRowCollectives(axis).empty() &&
        (!best || countSweeps(axis) >= countSweeps(*best)))
      best = axis;
  if (best)
    return best;
  for (AffineExpr index : llvm::reverse(kernel.getOutputMap(0).getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index))
      return axis.getPosition();
  return std::nullopt;
}
