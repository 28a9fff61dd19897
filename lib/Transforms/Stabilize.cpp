// From the naive form to the safe form.

#include "Overflow.h"
#include "Rules/Rules.h"
#include "softmax/Transforms/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_STABILIZEPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
struct Stabilize : softmax::impl::StabilizePassBase<Stabilize> {
  void runOnOperation() override {
    getOperation()->walk([](KernelOp kernel) {
      if (kernel->getParentOp()->hasAttr(kStableAttribute))
        return;
      KernelRewriter rewriter(kernel);
      rewriter.applyRules({rules::cap, rules::hide, rules::shift,
                           rules::reassociate, rules::log});
      rewriter.reportRefusals();
    });
    DenseSet<Operation *> warned;
    getOperation()->walk([&](KernelOp kernel) {
      if (!kernel->getParentOp()->hasAttr(kStableAttribute))
        warnOfOverflow(kernel, warned);
    });
  }
};
} // namespace
