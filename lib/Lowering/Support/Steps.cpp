#include "Support/Steps.h"

#include "softmax/Lowering/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/FoldUtils.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr StringLiteral kStepAttribute = "after";
static constexpr std::array<StringLiteral, 6> kStepNames = {
    "launch", "sweeps", "distribute", "decompose", "strip", "vectorize"};

void softmax::setStep(LaunchOp launch, Step step) {
  if (step == Step::Vectorize)
    launch->removeAttr(kStepAttribute);
  else
    launch->setAttr(kStepAttribute,
                    StringAttr::get(launch.getContext(),
                                    kStepNames[static_cast<size_t>(step)]));
}

static size_t getStep(LaunchOp launch) {
  auto name = launch->getAttrOfType<StringAttr>(kStepAttribute);
  return name ? llvm::find(kStepNames, name.getValue()) - kStepNames.begin()
              : kStepNames.size();
}

static LogicalResult reportEarly(KernelOp kernel) {
  if (!kernel.getSchedule())
    return kernel.emitOpError("has no schedule; run --softmax-schedule first");
  if (!kernel.hasPureBufferSemantics())
    return kernel.emitOpError("is on tensors; run --softmax-bufferize first");
  return kernel.emitOpError("is not lowered this far; run --softmax-")
         << (kernel->hasAttr(kDispatched) ? "launch" : "dispatch")
         << " first, which is part of --softmax-lower-kernels";
}

LogicalResult softmax::verifyExpanded(Operation *root) {
  return failure(root->walk([](Operation *op) -> WalkResult {
                       if (!isa<SoftmaxOp, LogSoftmaxOp, linalg::SoftmaxOp>(op))
                         return success();
                       return op->emitOpError(
                           "is not a kernel yet; run --softmax-expand first");
                     })
                     .wasInterrupted());
}

static LogicalResult verifyReached(Operation *root, Step needed) {
  if (failed(verifyExpanded(root)))
    return failure();
  if (SmallVector<KernelOp> kernels = listOps<KernelOp>(root); !kernels.empty())
    return reportEarly(kernels.front());
  for (LaunchOp launch : listOps<LaunchOp>(root))
    if (size_t step = getStep(launch); step < static_cast<size_t>(needed))
      return emitError(launch.getLoc(),
                       "the launch is not lowered this far; run --softmax-")
             << kStepNames[step + 1] << " first";
  return success();
}

LogicalResult softmax::verifyVectorized(Operation *root) {
  return verifyReached(root, Step::Vectorize);
}

LogicalResult
softmax::advanceLaunches(Operation *root, Step needed, Step reached,
                         function_ref<LogicalResult(LaunchOp)> advance) {
  if (failed(verifyReached(root, needed)))
    return failure();
  bool changed = false;
  for (LaunchOp launch : listOps<LaunchOp>(root)) {
    if (getStep(launch) > static_cast<size_t>(needed))
      continue;
    if (!getUnitLoop(launch))
      return launch.emitOpError(
          "needs one loop from its first unit to its end");
    setStep(launch, reached);
    if (failed(advance(launch)))
      return failure();
    changed = true;
  }
  if (changed)
    tidy(root);
  return success();
}

LogicalResult
softmax::forEachDispatched(Operation *root,
                           function_ref<LogicalResult(KernelOp)> lower) {
  if (failed(verifyExpanded(root)))
    return failure();
  SmallVector<KernelOp> kernels = listOps<KernelOp>(root);
  for (KernelOp kernel : kernels) {
    if (!kernel->hasAttr(kDispatched) || !kernel.getSchedule() ||
        !kernel.hasPureBufferSemantics())
      return reportEarly(kernel);
    if (failed(lower(kernel)))
      return failure();
  }
  if (!kernels.empty())
    tidy(root);
  return success();
}

void softmax::tidy(Operation *root) {
  OperationFolder folder(root->getContext());
  root->walk([&](arith::ConstantOp op) { folder.insertKnownConstant(op); });
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && isOpTriviallyDead(op))
      op->erase();
  });
}

scf::ForOp softmax::getUnitLoop(LaunchOp launch) {
  for (scf::ForOp loop : launch.getBody()->getOps<scf::ForOp>())
    if (loop.getUpperBound() == launch.getEndUnit())
      return loop;
  return nullptr;
}
