// Writes the one-line ops out as kernels in the safe form, and spells each
// kernel with the few ops that the rules know.

#include "KernelRewriter.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_EXPANDPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
enum class Variant : uint8_t { Softmax, ZeroMaskedRows, LogSoftmax };
} // namespace

static Value buildVariant(Variant variant, Value score, Value axis,
                          ScalarBuilder &builder) {
  Value shift = builder.reduce(ReduceKind::Max, score, axis);
  Value masked;
  if (variant == Variant::ZeroMaskedRows) {
    masked = builder.isMinusInfinity(shift);
    shift = builder.replaceWhere(masked, 0, shift);
  }
  Value shifted = arith::SubFOp::create(builder, score, shift);
  Value exp = math::ExpOp::create(builder, shifted);
  Value sum = builder.reduce(ReduceKind::Add, exp, axis);
  if (variant == Variant::LogSoftmax)
    return arith::SubFOp::create(builder, shifted,
                                 math::LogOp::create(builder, sum));
  if (masked)
    sum = builder.replaceWhere(masked, 1, sum);
  return arith::DivFOp::create(builder, exp, sum);
}

/// Replaces `op`, whose result has the shape of `shapedLike`.
static void expand(Operation *op, Variant variant, Value input,
                   Value shapedLike, unsigned dimension) {
  ScalarBuilder builder(op->getLoc(), op);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<Value> extents, dynamicSizes;
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    extents.push_back(builder.createOrFold<tensor::DimOp>(input, dim));
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(
          shapedLike == input
              ? extents.back()
              : builder.createOrFold<tensor::DimOp>(shapedLike, dim));
  }
  Value output = tensor::EmptyOp::create(builder, type, dynamicSizes);
  AffineMap identity = builder.getMultiDimIdentityMap(type.getRank());
  auto kernel = KernelOp::create(builder, extents, input, output,
                                 ArrayRef<AffineMap>{identity, identity});

  builder.setInsertionPointToStart(kernel.getBody());
  Value score = kernel.getElement(0);
  if (score.getType().getIntOrFloatBitWidth() < 32)
    score = builder.convert(score, builder.getF32Type());
  Value result =
      buildVariant(variant, score, kernel.getAxis(dimension), builder);
  YieldOp::create(builder, builder.convert(result, type.getElementType()));
  op->replaceAllUsesWith(kernel);
  op->erase();
}

/// `linalg.softmax` allows more than the dialect's own ops do.
static LogicalResult checkSupported(linalg::SoftmaxOp op) {
  if (!op.hasPureTensorSemantics() || op->getNumResults() != 1)
    return op.emitOpError("is supported on tensors only, with one result");
  if (op.getInputOperandRank() > kMaxRank)
    return op.emitOpError() << "has rank " << op.getInputOperandRank()
                            << ", over the limit of " << kMaxRank;
  for (Value operand : op->getOperands())
    if (Type type = getElementTypeOrSelf(operand);
        !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type))
      return op.emitOpError()
             << "needs elements of f16, bf16, f32 or f64, but has " << type;
  return success();
}

/// Empty if `op` is one that the rules know.
static SmallVector<Value, 2> spellOut(Operation *op) {
  ScalarBuilder b(op->getLoc(), op);
  if (auto contract = dyn_cast<ContractOp>(op)) {
    Value term = arith::MulFOp::create(b, contract.getLhs(), contract.getRhs());
    if (contract.getWhere())
      term = arith::SelectOp::create(b, contract.getWhere(), term,
                                     b.constant(term.getType(), 0));
    return {b.reduce(ReduceKind::Add, term, contract.getAxis())};
  }
  if (auto pair = dyn_cast<ArgMaxOp>(op)) {
    // Of nothing, `reduce` gives -1.
    Value index = b.reduce(ReduceKind::ArgMax, pair.getValue(), pair.getAxis());
    return {b.reduce(ReduceKind::Max, pair.getValue(), pair.getAxis()),
            arith::MinUIOp::create(
                b, index, arith::ConstantIndexOp::create(b, INT64_MAX))};
  }
  if (auto split = dyn_cast<SplitExpOp>(op)) {
    Value base = split.getMax();
    Value shift = b.replaceWhere(b.isMinusInfinity(base), 0, base);
    return {math::ExpOp::create(
                b, arith::SubFOp::create(b, split.getScore(), shift)),
            base};
  }
  return {};
}

static void normalize(KernelOp kernel) {
  for (Operation &op : llvm::make_early_inc_range(*kernel.getBody()))
    if (SmallVector<Value, 2> results = spellOut(&op); !results.empty())
      IRRewriter(&op).replaceOp(&op, results);
  // Decided before fusion, after which a product that was stored looks alike.
  for (auto product : kernel.getBody()->getOps<arith::MulFOp>())
    if (isNarrowTerm(product))
      product.setFastmath(product.getFastmath() |
                          arith::FastMathFlags::contract);
}

namespace {
struct Expand : softmax::impl::ExpandPassBase<Expand> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *any) {
      if (auto kernel = dyn_cast<KernelOp>(any)) {
        normalize(kernel);
      } else if (auto op = dyn_cast<SoftmaxOp>(any)) {
        expand(op,
               op.getZeroMaskedRows() ? Variant::ZeroMaskedRows
                                      : Variant::Softmax,
               op.getInput(), op.getInput(), op.getDimension());
      } else if (auto op = dyn_cast<LogSoftmaxOp>(any)) {
        expand(op, Variant::LogSoftmax, op.getInput(), op.getInput(),
               op.getDimension());
      } else if (auto op = dyn_cast<linalg::SoftmaxOp>(any)) {
        if (failed(checkSupported(op)))
          return signalPassFailure();
        expand(op, Variant::Softmax, op.getInput(), op.getOutput(),
               op.getDimension());
      }
    });
  }
};
} // namespace
