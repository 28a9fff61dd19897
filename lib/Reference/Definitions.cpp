// Replaces each op that stands for others by what its documentation says, so
// that only kernels, linalg.generic, loops and scalar arithmetic are left. The
// compiler's import and expansion are under test, so they have no part in it.

#include "Stages.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::softmax;

static void defineSoftmax(Operation *op, unsigned dimension) {
  Value input = op->getOperand(0);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (type.getRank() > kMaxRank || !isa<FloatType>(type.getElementType()) ||
      !isa<FloatType>(getElementTypeOrSelf(input)))
    return;
  LoopBuilder b(op->getLoc(), op);
  SmallVector<Value> sizes = b.sizesOf(input), dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(size);
  AffineMap identity = b.getMultiDimIdentityMap(type.getRank());
  Value output = tensor::EmptyOp::create(b, type, dynamicSizes);
  auto kernel = KernelOp::create(b, sizes, input, output,
                                 ArrayRef<AffineMap>{identity, identity});

  b.setInsertionPointToStart(kernel.getBody());
  auto convert = [&](Value value, Type to) {
    return convertScalarToDtype(b, b.getLoc(), value, to, false);
  };
  Value axis = kernel.getAxis(dimension), score = kernel.getElement(0);
  if (!score.getType().isF64())
    score = convert(score, b.getF32Type());
  Value max = b.make<ReduceOp>(ReduceKind::Max, score, axis);
  Value shifted = b.subtract(score, max), exp = b.make<math::ExpOp>(shifted);
  Value sum = b.make<ReduceOp>(ReduceKind::Add, exp, axis);
  Value result = isa<LogSoftmaxOp>(op)
                     ? b.subtract(shifted, b.make<math::LogOp>(sum))
                     : b.divide(exp, sum);
  if (auto own = dyn_cast<SoftmaxOp>(op); own && own.getZeroMaskedRows())
    result = b.select(b.compare(arith::CmpFPredicate::OEQ, max,
                                b.number(-kInfinity, max.getType())),
                      b.number(0, max.getType()), result);
  YieldOp::create(b, convert(result, type.getElementType()));
  op->replaceAllUsesWith(kernel);
  op->erase();
}

/// The elements of a constant, whether it holds them or names a resource.
static DenseElementsAttr getElements(Attribute constant) {
  auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(constant);
  if (!resource)
    return dyn_cast_or_null<DenseElementsAttr>(constant);
  ShapedType type = resource.getType();
  ArrayRef<char> bytes = resource.getData();
  if (!type.getElementType().isIntOrFloat() ||
      int64_t(bytes.size()) !=
          type.getNumElements() * ((type.getElementTypeBitWidth() + 7) / 8))
    return nullptr;
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(type, ArrayRef(SmallVector<bool>(bytes)));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

static void defineConstant(Operation *op, Attribute value) {
  DenseElementsAttr elements = getElements(value);
  if (elements && elements.getType() == op->getResult(0).getType())
    IRRewriter(op).replaceOpWithNewOp<arith::ConstantOp>(op, elements);
}

static Value isOutside(Value tensor, ValueRange indices, LoopBuilder &b) {
  Value outside = b.make<arith::ConstantOp>(b.getBoolAttr(false));
  for (auto [index, size] : llvm::zip(indices, b.sizesOf(tensor)))
    outside = b.make<arith::OrIOp>(
        outside, b.compare(arith::CmpIPredicate::uge, index, size));
  return outside;
}

/// Out of range a read gives what `softmax.pick` gives, and a write nothing.
static void defineAccess(Operation *access, Value tensor, ValueRange indices) {
  LoopBuilder b(access->getLoc(), access);
  Type type = access->getResult(0).getType();
  access->replaceAllUsesWith(b.unless(
      isOutside(tensor, indices, b), isScalar(type) ? b.missing(type) : tensor,
      [&] { return SmallVector<Value>{b.clone(*access)->getResult(0)}; }));
  access->erase();
}

static void defineContraction(ContractOp op) {
  LoopBuilder b(op.getLoc(), op);
  Value term = b.multiply(op.getLhs(), op.getRhs());
  if (op.getWhere())
    term = b.select(op.getWhere(), term, b.number(0, op.getType()));
  IRRewriter(op).replaceOpWithNewOp<ReduceOp>(op, ReduceKind::Add, term,
                                              op.getAxis());
}

static void defineArgMax(ArgMaxOp op) {
  LoopBuilder b(op.getLoc(), op);
  Value max = b.make<ReduceOp>(ReduceKind::Max, op.getValue(), op.getAxis());
  Value index =
      b.make<ReduceOp>(ReduceKind::ArgMax, op.getValue(), op.getAxis());
  Value isEmpty = b.compare(arith::CmpIPredicate::slt, index, b.index(0));
  IRRewriter(op).replaceOp(op,
                           {max, b.select(isEmpty, b.index(INT64_MAX), index)});
}

static void defineSplitExp(SplitExpOp op) {
  LoopBuilder b(op.getLoc(), op);
  Value score = op.getScore(), max = op.getMax();
  Value isEmpty = b.compare(arith::CmpFPredicate::OEQ, max,
                            b.number(-kInfinity, max.getType()));
  Value exp =
      b.make<math::ExpOp>(b.select(isEmpty, score, b.subtract(score, max)));
  IRRewriter(op).replaceOp(op, {exp, max});
}

/// Wide numbers need no centre but 0.
static void defineMoments(MomentsOp op) {
  LoopBuilder b(op.getLoc(), op);
  Type type = op.getScore().getType();
  Value zero = b.number(0, type), rate = op.getRate();
  Value max = b.make<ReduceOp>(ReduceKind::Max, op.getScore(), op.getAxis());
  Value isInfinite = b.compare(arith::CmpFPredicate::OEQ, b.abs(max),
                               b.number(kInfinity, type));
  Value exponent = b.subtract(op.getScore(), b.select(isInfinite, zero, max));
  Value exp = b.make<math::ExpOp>(rate ? b.multiply(exponent, rate) : exponent);
  SmallVector<Value> results{
      max, b.make<ReduceOp>(ReduceKind::Add, exp, op.getAxis())};
  auto addSum = [&](Value value) {
    Value term = b.multiply(exp, value);
    if (op.getHides())
      term =
          b.select(b.compare(arith::CmpFPredicate::OEQ, exp, zero), zero, term);
    results.push_back(b.make<ReduceOp>(ReduceKind::Add, term, op.getAxis()));
  };
  for (const Moment &moment : op.getMoments()) {
    if (moment.hasCentre())
      results.push_back(zero);
    addSum(moment.value);
    if (moment.hasSquare())
      addSum(b.multiply(moment.value, moment.value));
  }
  if (rate)
    results.push_back(rate);
  IRRewriter(op).replaceOp(op, results);
}

static void define(Operation *any) {
  SymbolTableCollection symbols;
  if (auto op = dyn_cast<SoftmaxOp>(any)) {
    defineSoftmax(op, op.getDimension());
  } else if (auto op = dyn_cast<LogSoftmaxOp>(any)) {
    defineSoftmax(op, op.getDimension());
  } else if (auto op = dyn_cast<linalg::SoftmaxOp>(any)) {
    if (op.hasPureTensorSemantics() && op->getNumResults() == 1)
      defineSoftmax(op, op.getDimension());
  } else if (auto op = dyn_cast<ContractOp>(any)) {
    defineContraction(op);
  } else if (auto op = dyn_cast<ArgMaxOp>(any)) {
    defineArgMax(op);
  } else if (auto op = dyn_cast<MomentsOp>(any)) {
    defineMoments(op);
  } else if (auto op = dyn_cast<DetachOp>(any)) {
    IRRewriter(op).replaceOp(op, op.getValue());
  } else if (auto op = dyn_cast<SplitExpOp>(any)) {
    defineSplitExp(op);
  } else if (auto op = dyn_cast<arith::ConstantOp>(any)) {
    if (isa<DenseResourceElementsAttr>(op.getValue()))
      defineConstant(op, op.getValue());
  } else if (auto op = dyn_cast<ml_program::GlobalLoadOp>(any)) {
    defineConstant(op, op.getGlobalOp(symbols).getValueAttr());
  } else if (auto op = dyn_cast<ml_program::GlobalLoadConstOp>(any)) {
    defineConstant(op, op.getGlobalOp(symbols).getValueAttr());
  } else if (auto op = dyn_cast<tensor::ExtractOp>(any)) {
    if (isScalar(op.getType()))
      defineAccess(op, op.getTensor(), op.getIndices());
  } else if (auto op = dyn_cast<tensor::InsertOp>(any)) {
    defineAccess(op, op.getDest(), op.getIndices());
  } else if (isa<RequireOp, cf::AssertOp>(any)) {
    // The program that is being checked has tested these.
    any->erase();
  }
}

void softmax::replaceByDefinitions(func::FuncOp function) {
  function.walk(define);
  RewritePatternSet patterns(function.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  linalg::populateLinalgNamedOpsGeneralizationPatterns(patterns);
  walkAndApplyPatterns(function, std::move(patterns));
  // TOSA's shapes outlive its lowering.
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}
