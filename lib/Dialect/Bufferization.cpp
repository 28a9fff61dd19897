// How one-shot bufferization sees `softmax.kernel`.

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::softmax;

namespace {
struct KernelModel
    : DstBufferizableOpInterfaceExternalModel<KernelModel, KernelOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return !cast<KernelOp>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto kernel = cast<KernelOp>(op);
    SmallVector<Value> buffers;
    for (unsigned index = 0; index < kernel.getNumBuffers(); ++index) {
      FailureOr<Value> buffer =
          getBuffer(rewriter, kernel.getBuffer(index), options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    auto inputs = ArrayRef(buffers).take_front(kernel.getInputs().size());
    auto outputs = ArrayRef(buffers).drop_front(inputs.size());
    auto maps = llvm::to_vector(
        kernel.getIndexingMaps().getAsValueRange<AffineMapAttr>());

    rewriter.setInsertionPoint(op);
    auto onBuffers =
        KernelOp::create(rewriter, op->getLoc(), kernel.getExtents(), inputs,
                         outputs, maps, kernel.getDivisors());
    onBuffers.setScheduleAttr(kernel.getScheduleAttr());
    onBuffers.getRegion().takeBody(kernel.getRegion());
    replaceOpWithBufferizedValues(rewriter, op, outputs);
    return success();
  }
};
} // namespace

void softmax::registerBufferizationModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, SoftmaxDialect *) {
    KernelOp::attachInterface<KernelModel>(*context);
  });
}
