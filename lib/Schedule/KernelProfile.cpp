#include "softmax/Schedule/Choose.h"
#include "softmax/Schedule/RowMaxima.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

/// Whether an exponential leads to a reduction, and is needed again after it.
static bool hasSummedAndWrittenExp(KernelOp kernel,
                                   const AxisAnalysis &analysis,
                                   unsigned rowAxis) {
  auto isInRow = [&](Operation *op) {
    return analysis.axesOf(op).contains(rowAxis);
  };
  auto isEarly = [&](Operation *op) {
    return isInRow(op) && analysis.sweepsBefore(op->getResult(0), rowAxis) == 0;
  };
  for (Operation *exp : kernel.getBody()->getOps<math::ExpOp>()) {
    if (!isEarly(exp))
      continue;
    SetVector<Operation *> early;
    getForwardSlice(exp, &early, {isEarly});
    early.insert(exp);
    bool isReduced = false, isNeededLater = false;
    for (Operation *op : early)
      for (Operation *user : op->getUsers()) {
        isReduced |= isa<ReductionOpInterface>(user);
        isNeededLater |= isInRow(user) && !isEarly(user);
      }
    if (isReduced && isNeededLater)
      return true;
  }
  return false;
}

KernelProfile::KernelProfile(KernelOp kernel)
    : KernelProfile(kernel, AxisAnalysis(kernel)) {}

KernelProfile::KernelProfile(KernelOp kernel, const AxisAnalysis &analysis)
    : rowAxis(analysis.getRowAxis()), batchAxes(analysis.getBatchAxes(rowAxis)),
      mergeable(getMergeableAxes(kernel)), legal(kernel, analysis) {
  for (unsigned buffer = 0; buffer < kernel.getNumBuffers(); ++buffer) {
    buffers.push_back({kernel.getMap(buffer),
                       getElementTypeOrSelf(kernel.getBuffer(buffer)),
                       buffer >= kernel.getInputs().size()});
    writesRow |= rowAxis && buffers.back().isOutput &&
                 buffers.back().map.isFunctionOfDim(*rowAxis);
    if (buffers.back().element.isF64())
      computeBytes = 8;
  }
  if (!rowAxis)
    return;

  sweeps = analysis.countSweeps(*rowAxis);
  SmallVector<CollectiveOpInterface> onRows =
      analysis.getRowCollectives(*rowAxis);
  reduces = !onRows.empty();
  for (Operation &op : *kernel.getBody()) {
    hasExp |= isa<math::ExpOp>(op);
    if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<Float64Type>))
      computeBytes = 8;
    if (auto collective = dyn_cast<CollectiveOpInterface>(op))
      hasNestedLoops |=
          collective.needsSweep() && analysis.axesOf(&op).contains(*rowAxis);
    hasOnline |= isa<OnlineOp, MomentsOp>(op);
    if (auto online = dyn_cast<OnlineOp>(op))
      block = online.getBlock().value_or(block);
  }
  product = ProductAxes::find(kernel, analysis);
  SmallVector<RowMax> maxima = findRowMaxima(kernel, analysis);
  hasRowMax = !maxima.empty();
  reusesExponentials = hasRowMax
                           ? !maxima.front().proportional.empty()
                           : hasSummedAndWrittenExp(kernel, analysis, *rowAxis);
}

KernelProfile KernelProfile::asProduct() const {
  KernelProfile profile = *this;
  profile.rowAxis = product->swept;
  profile.batchAxes = product->batch;
  // Only a scatter's sums are then wider than the products.
  if (!product->additions.empty() && !product->multipliesDoubles)
    profile.computeBytes = 4;
  return profile;
}

StringRef KernelProfile::getForm(const Schedule &schedule) const {
  if (hasOnline)
    return block != 0 || schedule.blocked ? "blocked" : "online";
  if (!reduces || !hasExp)
    return "plain";
  // The safe form waits for a max before it sums.
  return sweeps > (writesRow ? 2 : 1) ? "safe" : "naive";
}
