// With dynamic sizes a front end computes shapes, and tests for broadcasts and
// for a reshape's -1, when the program runs. Most of that has one outcome.

#include "Steps.h"
#include "softmax/Transforms/SizeSum.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

static LogicalResult replaceBySize(Operation *op, const Size &size,
                                   PatternRewriter &rewriter) {
  rewriter.replaceOp(op, getValueOrCreateCastToIndexLike(
                             rewriter, op->getLoc(), op->getResult(0).getType(),
                             size.build(rewriter, op->getLoc())));
  return success();
}

static LogicalResult resolveDim(tensor::DimOp dim, PatternRewriter &rewriter) {
  auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
  int64_t dimension = dim.getConstantIndex().value_or(-1);
  if (!type || dimension < 0 || dimension >= type.getRank())
    return failure();
  Size size = Size::of(dim.getSource(), dimension);
  if (!size.isDimension(dim.getSource(), dimension))
    return replaceBySize(dim, size, rewriter);
  if (!isa<linalg::LinalgOp>(dim->getParentOp()))
    return failure();
  rewriter.setInsertionPoint(dim->getParentOp());
  return replaceBySize(dim, size, rewriter);
}

static LogicalResult resolveComparison(arith::CmpIOp op,
                                       PatternRewriter &rewriter) {
  Size lhs = Size::of(op.getLhs()), rhs = Size::of(op.getRhs());
  bool asksForSign =
      lhs.isOfDimensions() && rhs == Size(0) &&
      llvm::is_contained({arith::CmpIPredicate::slt, arith::CmpIPredicate::sge},
                         op.getPredicate());
  if (!op.getType().isInteger(1) || (lhs != rhs && !asksForSign))
    return failure();
  APInt zero(1, 0);
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, rewriter.getBoolAttr(
              arith::applyCmpPredicate(op.getPredicate(), zero, zero)));
  return success();
}

template <typename DivideOp>
static LogicalResult resolveDivision(DivideOp op, PatternRewriter &rewriter) {
  Size dividend = Size::of(op.getLhs());
  std::optional<Size> quotient = dividend.divideBy(Size::of(op.getRhs()));
  if (!quotient || !dividend.isOfDimensions() || dividend.getConstant())
    return failure();
  return replaceBySize(op, *quotient, rewriter);
}

/// The bounds of a slice are clamped to its tensor, as in `min(n - 1, n)`.
template <typename ClampOp>
static LogicalResult resolveClamp(ClampOp op, PatternRewriter &rewriter) {
  std::optional<Size> size = SizeSum::of(op.getResult()).getSize();
  if (!size || !size->isOfDimensions())
    return failure();
  return replaceBySize(op, *size, rewriter);
}

/// Groups of `fine` sizes whose products are the `coarse` ones.
static std::optional<SmallVector<ReassociationIndices>>
findGroups(ArrayRef<Size> fine, ArrayRef<Size> coarse) {
  SmallVector<ReassociationIndices> groups;
  int64_t next = 0, end = static_cast<int64_t>(fine.size());
  for (const Size &size : coarse) {
    ReassociationIndices &group = groups.emplace_back();
    bool isLast = groups.size() == coarse.size();
    Size product;
    for (; next < end && (group.empty() || product != size || isLast); ++next) {
      product = product * fine[next];
      group.push_back(next);
    }
    if (group.empty() || product != size)
      return std::nullopt;
  }
  return next == end ? std::optional(groups) : std::nullopt;
}

static Value castTo(Value tensor, ArrayRef<Size> sizes, OpBuilder &builder) {
  auto type = cast<RankedTensorType>(tensor.getType())
                  .clone(llvm::map_to_vector(sizes, [](const Size &size) {
                    return size.getConstant().value_or(ShapedType::kDynamic);
                  }));
  return builder.createOrFold<tensor::CastOp>(tensor.getLoc(), type, tensor);
}

static Value buildReshape(Value source, ArrayRef<Size> sizes,
                          ImplicitLocOpBuilder &builder) {
  Location location = builder.getLoc();
  SmallVector<Size> sourceSizes = Size::allOf(source);
  source = castTo(source, sourceSizes, builder);
  if (sourceSizes == sizes)
    return source;
  if (auto groups = findGroups(sourceSizes, sizes))
    return tensor::CollapseShapeOp::create(builder, source, *groups);

  auto groups = findGroups(sizes, sourceSizes);
  if (!groups) {
    Size before = llvm::product_of(sourceSizes, Size());
    Size after = llvm::product_of(sizes, Size());
    cf::AssertOp::create(builder,
                         arith::CmpIOp::create(builder,
                                               arith::CmpIPredicate::eq,
                                               before.build(builder, location),
                                               after.build(builder, location)),
                         "a reshape must keep the number of elements");
    source = castTo(buildReshape(source, before, builder), after, builder);
    groups = findGroups(sizes, after);
  }
  auto shape = llvm::map_to_vector(sizes, [&](const Size &size) {
    return size.buildOrFold(builder, location);
  });
  return tensor::ExpandShapeOp::create(
      builder,
      cast<ShapedType>(source.getType())
          .clone(decomposeMixedValues(shape).first),
      source, *groups, shape);
}

/// `tensor.reshape` keeps its sizes in memory, where nothing can follow them.
static LogicalResult resolveReshape(tensor::ReshapeOp op,
                                    PatternRewriter &rewriter) {
  auto source = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto type = dyn_cast<RankedTensorType>(op.getType());
  auto shape = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  if (!source || !type || source.getRank() == 0 || type.getRank() == 0 ||
      (!shape && !type.hasStaticShape()))
    return failure();
  SmallVector<Size> sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape()))
    sizes.push_back(ShapedType::isDynamic(size)
                        ? Size::of(shape.getElements()[dim])
                        : Size(size));
  if (llvm::any_of(sizes, [](const Size &size) {
        return size.getConstant().value_or(0) < 0;
      }))
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.replaceOpWithNewOp<tensor::CastOp>(
      op, type, buildReshape(op.getSource(), sizes, builder));
  return success();
}

/// The dimension of `source` that `copy` spreads out, if it does nothing else.
static std::optional<unsigned> matchSpread(linalg::GenericOp copy,
                                           Value source) {
  if (!copy || !copy.isSingleInputOutput() || copy.getInputs()[0] != source ||
      copy.getBody()->getTerminator()->getOperand(0) !=
          copy.getBody()->getArgument(0) ||
      !copy.getIndexingMapsArray()[1].isIdentity())
    return std::nullopt;
  SmallVector<unsigned> spread;
  if (!copy.getIndexingMapsArray()[0].isMinorIdentityWithBroadcasting(
          &spread) ||
      spread.size() != 1)
    return std::nullopt;
  return spread.front();
}

/// TOSA's `if size == 1 then spread(x) else x` becomes what the other front
/// ends write: a read of x at `size == 1 ? 0 : index`.
static LogicalResult resolveBroadcastGuard(scf::IfOp guard,
                                           PatternRewriter &rewriter) {
  auto test = guard.getCondition().getDefiningOp<arith::CmpIOp>();
  if (guard.getNumResults() != 1 || !test || !isMemoryEffectFree(guard) ||
      test.getPredicate() != arith::CmpIPredicate::eq ||
      !isOneInteger(test.getRhs()) ||
      !llvm::hasSingleElement(*guard.elseBlock()))
    return failure();
  Value source = guard.elseYield().getOperand(0);
  Value copy = guard.thenYield().getOperand(0);
  std::optional<unsigned> dim =
      matchSpread(copy.getDefiningOp<linalg::GenericOp>(), source);
  if (!dim || Size::of(test.getLhs()) != Size::of(source, *dim))
    return failure();
  SmallVector<Size> sizes = Size::allOf(copy);
  if (sizes == Size::allOf(source)) {
    rewriter.replaceOp(guard, source);
    return success();
  }

  Location location = guard.getLoc();
  auto type = cast<RankedTensorType>(source.getType());
  Value extent = copy.getDefiningOp<linalg::GenericOp>().getOutputs().front();
  auto empty = extent.getDefiningOp<tensor::EmptyOp>();
  if (!empty || !type.isDynamicDim(*dim) ||
      guard->isAncestor(
          empty.getDynamicSize(*dim).getParentBlock()->getParentOp()))
    return failure();
  SmallVector<OpFoldResult> shape =
      tensor::getMixedSizes(rewriter, location, source);
  shape[*dim] =
      arith::SelectOp::create(rewriter, location, test,
                              empty.getDynamicSize(*dim), test.getLhs())
          .getResult();
  Value output =
      tensor::EmptyOp::create(rewriter, location, shape, type.getElementType());
  rewriter.replaceOpWithNewOp<linalg::GenericOp>(
      guard, type, ValueRange(), output,
      rewriter.getMultiDimIdentityMap(type.getRank()),
      SmallVector(type.getRank(), utils::IteratorType::parallel),
      [&](OpBuilder &body, Location, ValueRange) {
        SmallVector<Value> indices;
        for (int64_t loop = 0; loop < type.getRank(); ++loop)
          indices.push_back(linalg::IndexOp::create(body, location, loop));
        indices[*dim] = arith::SelectOp::create(
            body, location, test,
            arith::ConstantIndexOp::create(body, location, 0), indices[*dim]);
        linalg::YieldOp::create(
            body, location,
            tensor::ExtractOp::create(body, location, source, indices)
                .getResult());
      });
  return success();
}

/// PyTorch compares with a Python float in f64, which most GPUs do slowly.
static LogicalResult narrowComparison(arith::CmpFOp op,
                                      PatternRewriter &rewriter) {
  auto extend = op.getLhs().getDefiningOp<arith::ExtFOp>();
  APFloat bound(0.0);
  if (!extend || !isa<FloatType>(extend.getIn().getType()) ||
      !matchPattern(op.getRhs(), m_ConstantFloat(&bound)))
    return failure();
  auto type = cast<FloatType>(extend.getIn().getType());
  bool inexact = false;
  bound.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &inexact);
  if (inexact)
    return failure();
  rewriter.replaceOpWithNewOp<arith::CmpFOp>(
      op, op.getPredicate(), extend.getIn(),
      arith::ConstantFloatOp::create(rewriter, op.getLoc(), type, bound));
  return success();
}

void softmax::populateShapeCodePatterns(RewritePatternSet &patterns) {
  patterns.add(resolveDim);
  patterns.add(resolveComparison);
  patterns.add(resolveDivision<arith::DivSIOp>);
  patterns.add(resolveDivision<arith::DivUIOp>);
  patterns.add(resolveClamp<arith::MinSIOp>);
  patterns.add(resolveClamp<arith::MaxSIOp>);
  patterns.add(resolveReshape);
  patterns.add(resolveBroadcastGuard);
  patterns.add(narrowComparison);
  tensor::ExtractOp::getCanonicalizationPatterns(patterns,
                                                 patterns.getContext());
}
