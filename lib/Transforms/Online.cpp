// From the safe form to the online form.

#include "Rules/Rules.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/IR/OwningOpRef.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_ONLINEPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// The kernel's sweeps along each axis.
static SmallVector<unsigned> countSweeps(const KernelRewriter &rewriter) {
  return llvm::map_to_vector(
      llvm::seq(rewriter.getKernel().getNumAxes()),
      [&](unsigned axis) { return rewriter.getAnalysis().countSweeps(axis); });
}

/// Linearity and centre bring one sum forward at a time, which is worth its
/// change in rounding only if no other collective keeps the kernel's last sweep
/// alive.
static void deriveOnlineForm(KernelRewriter &rewriter, bool dropRounding) {
  const SmallVector<KernelRewriter::Rule> gainful{
      rules::log,    rules::monotone, rules::pick,   rules::peak, rules::masked,
      rules::poison, rules::share,    rules::rebase, rules::base};
  SmallVector<KernelRewriter::Rule> all = gainful;
  all.push_back(dropRounding ? rules::linearityPastRounding : rules::linearity);
  all.push_back(rules::centre);

  KernelOp kernel = rewriter.getKernel();
  rewriter.applyRules(gainful);
  SmallVector<unsigned> before = countSweeps(rewriter);
  OwningOpRef<KernelOp> backup = kernel.clone();
  if (!rewriter.applyRules(all) || countSweeps(rewriter) != before)
    return;
  kernel.getRegion().takeBody(backup->getRegion());
  rewriter.applyRules(gainful);
  (void)rewriter.decline(kernel, "linearity declined: it would save this "
                                 "kernel no sweep");
}

static void reportSweeps(const KernelRewriter &rewriter,
                         ArrayRef<unsigned> before) {
  KernelOp kernel = rewriter.getKernel();
  std::optional<unsigned> rowAxis = rewriter.getAnalysis().getRowAxis();
  for (auto [axis, after] : llvm::enumerate(countSweeps(rewriter)))
    if (after != before[axis] || (axis == rowAxis && after > 1))
      emitRemark(kernel.getLoc()) << "sweeps along axis " << axis << ": "
                                  << before[axis] << " -> " << after;
}

namespace {
struct Online : softmax::impl::OnlinePassBase<Online> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk([&](KernelOp kernel) {
      KernelRewriter rewriter(kernel);
      SmallVector<unsigned> before = countSweeps(rewriter);
      deriveOnlineForm(rewriter, dropRounding);
      reportSweeps(rewriter, before);
      rewriter.reportRefusals();
    });
  }
};
} // namespace
