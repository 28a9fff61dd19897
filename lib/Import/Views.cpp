// Casts, and reshapes of dimensions of size 1, as kernels that copy.

#include "Steps.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::softmax;

/// The dimensions that pair up between the two sides of a view.
static SmallVector<int64_t> getKeptDimensions(RankedTensorType type,
                                              bool keepsAll) {
  return llvm::filter_to_vector(llvm::seq(type.getRank()), [&](int64_t dim) {
    return keepsAll || type.getDimSize(dim) != 1;
  });
}

void softmax::convertView(Operation *op) {
  if (!isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
    return;
  Value source = op->getOperand(0), result = op->getResult(0);
  auto from = dyn_cast<RankedTensorType>(source.getType());
  auto to = dyn_cast<RankedTensorType>(result.getType());
  if (!from || !to || !isScalar(from.getElementType()))
    return;
  SmallVector<int64_t> read = getKeptDimensions(from, isa<tensor::CastOp>(op));
  SmallVector<int64_t> written = getKeptDimensions(to, isa<tensor::CastOp>(op));
  if (read.size() != written.size())
    return;

  IRRewriter rewriter(op);
  KernelDraft draft(op->getLoc());
  Indices input(from.getRank()), output(to.getRank());
  SmallVector<Value> dynamicSizes;
  for (auto [before, after] : llvm::zip(read, written)) {
    Value extent = Size::of(result, after).build(rewriter, op->getLoc());
    input[before] = output[after] = {draft.addAxis(extent)};
    if (to.isDynamicDim(after))
      dynamicSizes.push_back(extent);
  }
  draft.write(tensor::EmptyOp::create(rewriter, op->getLoc(), to, dynamicSizes),
              output, draft.read(source, input));
  if (KernelOp kernel = draft.finish(rewriter))
    rewriter.replaceOp(op, kernel);
}
