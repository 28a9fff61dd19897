#include "softmax/Conversion/Passes.h"
#include "softmax/Dialect/AxisAnalysis.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_CHECKSHAPESPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static std::optional<std::string> nameArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !isa<func::FuncOp>(argument.getOwner()->getParentOp()))
    return std::nullopt;
  return "argument " + std::to_string(argument.getArgNumber() + 1);
}

/// Says where a size comes from, as far as a user would recognise it.
static std::string nameSize(Value size, const std::string &otherwise) {
  if (auto dim = size.getDefiningOp<ShapedDimOpInterface>()) {
    std::optional<std::string> argument = nameArgument(dim.getShapedValue());
    std::optional<int64_t> number = getConstantIntValue(dim.getDimension());
    if (argument && number)
      return "dimension " + std::to_string(*number) + " of " + *argument;
  }
  return nameArgument(size).value_or(otherwise);
}

static void require(CodeBuilder &b, Value condition, const std::string &message,
                    Value first, Value second) {
  if (!matchPattern(condition, m_One()))
    RequireOp::create(b, condition, message, first, second);
}

static std::string nameExtent(KernelOp kernel, unsigned axis) {
  return nameSize(kernel.getExtents()[axis],
                  "the extent of axis " + std::to_string(axis));
}

static void checkBuffer(CodeBuilder &b, KernelOp kernel, unsigned number) {
  Value buffer = kernel.getBuffer(number);
  std::string bufferName = nameArgument(buffer).value_or(
      "the kernel's operand " + std::to_string(number + 1));
  for (auto [dim, index] :
       llvm::enumerate(kernel.getMap(number).getResults())) {
    Value size = isa<TensorType>(buffer.getType())
                     ? b.fold<tensor::DimOp>(buffer, dim)
                     : b.fold<memref::DimOp>(buffer, dim);
    Value covered = b.index(1);
    std::string coveredName = "the size under index 0";
    auto division = dyn_cast<AffineBinaryOpExpr>(index);
    if (auto axis =
            dyn_cast<AffineDimExpr>(division ? division.getLHS() : index)) {
      covered = kernel.getExtents()[axis.getPosition()];
      coveredName = nameExtent(kernel, axis.getPosition());
    }
    if (division) {
      Value divisor =
          kernel.getDivisors()[cast<AffineSymbolExpr>(division.getRHS())
                                   .getPosition()];
      covered = b.ceilDiv(covered, b.max(divisor, b.index(1)));
      coveredName += ", over its divisor,";
    }
    std::string sizeName = nameSize(size, "dimension " + std::to_string(dim) +
                                              " of " + bufferName);
    require(b, b.equal(size, covered),
            "sizes disagree: " + sizeName + " is {0}, but " + coveredName +
                " is {1}",
            size, covered);
  }
}

static void checkKernel(KernelOp kernel) {
  CodeBuilder b(kernel);
  for (auto [axis, extent] : llvm::enumerate(kernel.getExtents()))
    if (!extent.getDefiningOp<ShapedDimOpInterface>())
      require(b, b.less(b.index(-1), extent),
              nameExtent(kernel, axis) +
                  " is {0}, but an extent cannot be negative",
              extent, extent);
  for (Value divisor : kernel.getDivisors())
    require(b, b.less(b.index(0), divisor),
            "an index is divided by {0}, but a divisor must be positive",
            divisor, divisor);
  for (unsigned buffer = 0; buffer < kernel.getNumBuffers(); ++buffer)
    checkBuffer(b, kernel, buffer);
  for (TopKOp topK : kernel.getBody()->getOps<TopKOp>()) {
    Value k = kernel.getExtents()[positionOf(topK.getRank())];
    Value length = kernel.getExtents()[positionOf(topK.getAxis())];
    require(b, b.less(k, b.index(kMaxTopK + 1)),
            "top_k has k = {0}, over the limit of {1}", k, b.index(kMaxTopK));
    require(b, b.negate(b.less(length, k)),
            "top_k has k = {0}, but a row has only {1} values", k, length);
  }
}

namespace {
struct CheckShapesPass : softmax::impl::CheckShapesPassBase<CheckShapesPass> {
  void runOnOperation() override { getOperation()->walk(checkKernel); }
};
} // namespace
