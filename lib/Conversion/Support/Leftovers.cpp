#include "Support/Leftovers.h"

#include "softmax/Dialect/Ops.h"
#include "softmax/Lowering/Passes.h"

using namespace mlir;
using namespace mlir::softmax;

static bool isOf(Operation *op, std::initializer_list<StringRef> dialects) {
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

/// Each op that `isLeft` is one that `pass` would have removed.
static LogicalResult verifyHad(Operation *root, StringRef pass,
                               function_ref<bool(Operation *)> isLeft) {
  WalkResult result =
      root->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        if (!isLeft(op))
          return success();
        return emitError(op->getLoc())
               << "'" << op->getName()
               << "' has no form in the LLVM dialect; run " << pass << " first";
      });
  return failure(result.wasInterrupted());
}

LogicalResult softmax::verifyReadyForLLVM(Operation *root) {
  return failure(
      failed(verifyVectorized(root)) ||
      failed(verifyHad(root, "--softmax-bufferize",
                       [](Operation *op) { return isOf(op, {"tensor"}); })) ||
      failed(verifyHad(root, "--convert-linalg-to-loops",
                       [](Operation *op) { return isOf(op, {"linalg"}); })) ||
      failed(verifyHad(root,
                       "--convert-softmax-to-cpu or --convert-softmax-to-gpu",
                       llvm::IsaPred<MergeOp, DecayOp, AllReduceOp, AwaitOp,
                                     MmaOp, LoadMatricesOp, CopyAsyncOp>)) ||
      failed(verifyHad(root, "--softmax-lower-upstream", [](Operation *op) {
        return isOf(op, {"affine", "scf", "vector"}) ||
               isa<memref::SubViewOp, memref::ExpandShapeOp,
                   memref::CollapseShapeOp>(op);
      })));
}
