#include "Steps.h"
#include "softmax/Dialect/Ops.h"
#include "softmax/Import/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_CONVERTLINALGPASS
#include "softmax/Import/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static OpPassManager getTosaLowering() {
  OpPassManager passes(ModuleOp::getOperationName());
  OpPassManager &onFunctions = passes.nest<func::FuncOp>();
  onFunctions.addPass(tosa::createTosaToLinalgNamed());
  onFunctions.addPass(tosa::createTosaToLinalg());
  onFunctions.addPass(createTosaToArithPass());
  onFunctions.addPass(createTosaToTensorPass());
  return passes;
}

static Operation *findTosaOp(ModuleOp module) {
  Operation *found = nullptr;
  module.walk([&](Operation *op) {
    if (!found && op->getName().getDialectNamespace() == "tosa")
      found = op;
  });
  return found;
}

static void simplify(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  populateShapeCodePatterns(patterns);
  (void)applyPatternsGreedily(module, std::move(patterns),
                              GreedyRewriteConfig().setUseTopDownTraversal());
}

static void convertToKernels(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<linalg::LinalgOp>(op) ? WalkResult::skip()
                                     : WalkResult::advance();
  });
  // Backwards, so that an op still sees the fills and casts that it reads.
  for (Operation *op : llvm::reverse(ops)) {
    // A read that a kernel took over still has its index checked.
    if (isOpTriviallyDead(op) && !isa<tensor::ExtractOp>(op))
      op->erase();
    else if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
      convertLinalgOp(linalgOp);
    else
      convertView(op);
  }
}

namespace {
struct ConvertLinalg : softmax::impl::ConvertLinalgPassBase<ConvertLinalg> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    getTosaLowering().getDependentDialects(registry);
  }

  LogicalResult convert(ModuleOp module) {
    if (findTosaOp(module)) {
      OpPassManager lowering = getTosaLowering();
      if (failed(runPipeline(lowering, module)))
        return failure();
    }
    if (failed(inlineConstants(module)))
      return failure();
    simplify(module);
    if (Operation *op = findTosaOp(module))
      return op->emitOpError("is not supported: it has no linalg form");
    convertAssertions(module);
    checkCompoundIndices(module);
    if (!keepLinalg)
      convertToKernels(module);
    WalkResult left = module.walk(
        [](linalg::LinalgOp op) { return WalkResult(removeAssertions(op)); });
    if (left.wasInterrupted())
      return failure();
    checkBounds(module);
    return success();
  }

  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};
} // namespace
