#include "Separate.h"

#include "softmax/Schedule/Products.h"
#include "softmax/Transforms/KernelDraft.h"

using namespace mlir;
using namespace mlir::softmax;

/// Builds a kernel with just these outputs.
static OwningOpRef<KernelOp> copyOutputs(KernelOp kernel,
                                         ArrayRef<unsigned> outputs) {
  KernelCopy copy(kernel);
  for (unsigned output : outputs)
    copy.writeOutput(output);
  OpBuilder builder(kernel);
  return copy.draft.finish(builder);
}

static bool isOneProduct(KernelOp kernel, bool additions) {
  auto axes = ProductAxes::find(kernel, AxisAnalysis(kernel));
  if (!axes || axes->depths.empty())
    return false;
  return axes->hasVectorRows() ||
         (additions && axes->query &&
          (kernel.getNumResults() == 1 ||
           AxisSet::of(*axes->query).contains(axes->serial)));
}

void softmax::separateOutputs(KernelOp kernel, bool additions) {
  AxisAnalysis analysis(kernel);
  auto sumsScores = [&](ReductionOpInterface op) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return llvm::any_of(llvm::seq(kernel.getNumAxes()), [&](unsigned axis) {
        return axis != positionOf(op.getAxis()) &&
               analysis.sweepsBefore(operand, axis) > 0;
      });
    });
  };
  if (kernel.getNumResults() < 2 ||
      llvm::none_of(kernel.getBody()->getOps<ReductionOpInterface>(),
                    sumsScores) ||
      isOneProduct(kernel, additions))
    return;

  SmallVector<SmallVector<unsigned>> groups;
  bool gains = false;
  for (unsigned output = 0; output < kernel.getNumResults(); ++output) {
    auto *group = llvm::find_if(groups, [&](SmallVector<unsigned> others) {
      others.push_back(output);
      return isOneProduct(*copyOutputs(kernel, others), additions);
    });
    if (group == groups.end())
      group = &groups.emplace_back();
    group->push_back(output);
    gains |= isOneProduct(*copyOutputs(kernel, *group), /*additions=*/true);
  }
  if (!gains)
    return;
  for (ArrayRef<unsigned> group : groups) {
    KernelOp part = copyOutputs(kernel, group).release();
    for (auto [output, result] : llvm::zip(group, part.getResults()))
      kernel.getResult(output).replaceAllUsesWith(result);
  }
  kernel.erase();
}
