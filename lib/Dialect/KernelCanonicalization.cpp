// Canonical kernels read each element once, compute nothing unused, and have
// fresh destinations. Nothing here changes rounding.

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"

using namespace mlir;
using namespace mlir::softmax;

/// Replaces `kernel` by one that has only the listed buffers.
static void keepBuffers(KernelOp kernel, ArrayRef<unsigned> kept,
                        PatternRewriter &rewriter) {
  unsigned firstOutput = kernel.getInputs().size();
  SmallVector<Value> inputs, outputs, yielded, results;
  SmallVector<AffineMap> maps;
  for (unsigned buffer : kept) {
    maps.push_back(kernel.getMap(buffer));
    (buffer < firstOutput ? inputs : outputs)
        .push_back(kernel.getBuffer(buffer));
    if (buffer >= firstOutput)
      yielded.push_back(kernel.getYielded()[buffer - firstOutput]);
  }
  auto smaller =
      KernelOp::create(rewriter, kernel.getLoc(), kernel.getExtents(), inputs,
                       outputs, maps, kernel.getDivisors());
  smaller->setDiscardableAttrs(kernel->getDiscardableAttrDictionary());
  smaller.getRegion().takeBody(kernel.getRegion());
  Block *body = smaller.getBody();
  rewriter.modifyOpInPlace(body->getTerminator(), [&] {
    body->getTerminator()->setOperands(yielded);
  });
  for (unsigned input = firstOutput; input-- > 0;)
    if (!llvm::is_contained(kept, input))
      body->eraseArgument(kernel.getNumAxes() + input);

  auto next = smaller.getResults().begin();
  for (unsigned output = 0; output < kernel.getNumResults(); ++output)
    results.push_back(llvm::is_contained(kept, firstOutput + output) ? *next++
                                                                     : Value());
  rewriter.replaceOp(kernel, results);
}

static LogicalResult dropUnusedBuffers(KernelOp kernel,
                                       PatternRewriter &rewriter) {
  // A schedule names buffers by position.
  if (kernel.getSchedule() || !kernel.hasPureTensorSemantics() ||
      kernel->use_empty())
    return failure();
  unsigned inputs = kernel.getInputs().size();
  SmallVector<unsigned> kept;
  for (unsigned input = 0; input < inputs; ++input) {
    const auto *twin = llvm::find_if(kept, [&](unsigned other) {
      return kernel.getBuffer(other) == kernel.getBuffer(input) &&
             kernel.getMap(other) == kernel.getMap(input);
    });
    if (twin != kept.end())
      rewriter.replaceAllUsesWith(kernel.getElement(input),
                                  kernel.getElement(*twin));
    else if (!kernel.getElement(input).use_empty())
      kept.push_back(input);
  }
  for (OpResult result : kernel.getResults())
    if (!result.use_empty())
      kept.push_back(inputs + result.getResultNumber());
  if (kept.size() == kernel.getNumBuffers())
    return failure();
  keepBuffers(kernel, kept, rewriter);
  return success();
}

/// Only the shape of a destination matters. Saying so keeps bufferization from
/// writing to an argument, and lets the destination's producer die.
static LogicalResult useEmptyDestinations(KernelOp kernel,
                                          PatternRewriter &rewriter) {
  bool changed = false;
  for (OpOperand &output : kernel.getOutputsMutable()) {
    auto type = dyn_cast<RankedTensorType>(output.get().getType());
    if (!type || output.get().getDefiningOp<tensor::EmptyOp>())
      continue;
    Value empty =
        tensor::EmptyOp::create(rewriter, kernel.getLoc(), type,
                                tensor::createDynamicDimValues(
                                    rewriter, kernel.getLoc(), output.get()));
    rewriter.modifyOpInPlace(kernel, [&] { output.set(empty); });
    changed = true;
  }
  return success(changed);
}

void KernelOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                           MLIRContext *) {
  patterns.add(dropUnusedBuffers);
  patterns.add(useEmptyDestinations);
}
