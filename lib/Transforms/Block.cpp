// From the online form to the blocked form.

#include "softmax/Dialect/Ops.h"
#include "softmax/Transforms/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_BLOCKPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kMaxBlockSize = 1 << 30;

namespace {
struct SetBlock : softmax::impl::BlockPassBase<SetBlock> {
  using Base::Base;

  void runOnOperation() override {
    if (size < 1 || size > kMaxBlockSize) {
      emitError(getOperation()->getLoc())
          << "the block size must be from 1 to " << kMaxBlockSize << ", but is "
          << size.getValue();
      return signalPassFailure();
    }
    getOperation()->walk([&](KernelOp kernel) {
      auto onlineOps = kernel.getBody()->getOps<OnlineOp>();
      if (onlineOps.empty())
        emitRemark(kernel.getLoc(), "nothing to block: this kernel has no "
                                    "'softmax.online'");
      for (OnlineOp online : onlineOps)
        online.setBlock(size.getValue());
    });
  }
};
} // namespace
