// One linalg op as one kernel: loops become axes, and the body stays as it is.

#include "Reductions.h"
#include "Steps.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Converter {
public:
  explicit Converter(linalg::LinalgOp op)
      : op(op), outside(op.getLoc(), op), draft(op.getLoc()),
        body(draft.getBuilder()) {}

  LogicalResult convert();

private:
  /// A subscript is an index of the kernel, or else a value to pick at.
  struct Subscript {
    Index index;
    Value computed = nullptr;
  };

  LogicalResult decline(const Twine &reason);
  LogicalResult checkTypes();
  void addAxes();
  void copyBody();
  void copyOp(Operation &inner);
  Value lookup(Value value);

  Value read(Value tensor, ArrayRef<Subscript> subscripts);
  Value readOperand(OpOperand &operand);
  Value readExtracted(tensor::ExtractOp extract);
  std::optional<Index> matchIndex(Value subscript, const Size &size,
                                  bool trustsSizes);

  FailureOr<Value> computeOutput(unsigned output);
  LogicalResult writeOutput(unsigned output);

  linalg::LinalgOp op;
  ImplicitLocOpBuilder outside;
  KernelDraft draft;
  ImplicitLocOpBuilder &body;
  /// For each loop. One of extent 1 gets no axis, and has the index 0.
  Indices loops;
  SmallVector<Value> reducedAxes;
  /// Values of the body that have a meaning outside its order of iteration.
  IRMapping mapping;
};
} // namespace

LogicalResult Converter::decline(const Twine &reason) {
  emitRemark(op.getLoc()) << "'" << op->getName()
                          << "' runs as plain loops on one thread: " << reason;
  return failure();
}

LogicalResult Converter::checkTypes() {
  for (Type type : op->getOperandTypes())
    if (!isScalar(getElementTypeOrSelf(type)))
      return decline("a kernel cannot hold its element type");
  if (!op.getShapesToLoopsMap())
    return decline("its loops do not follow from its operands' sizes");
  return success();
}

void Converter::addAxes() {
  for (auto [loop, iterator] : llvm::enumerate(op.getIteratorTypesArray())) {
    SmallVector<std::pair<Value, unsigned>> dimensions;
    op.mapIterationSpaceDimToAllOperandDims(loop, dimensions);
    auto sizes = llvm::map_to_vector(dimensions, [](auto dimension) {
      return Size::of(dimension.first, dimension.second);
    });
    const auto *constant = llvm::find_if(
        sizes, [](const Size &size) { return size.getConstant(); });
    Size extent = constant != sizes.end() ? *constant : sizes.front();
    Index &index = loops.emplace_back();
    if (extent == Size(1))
      continue;
    index.axis = draft.addAxis(extent.build(outside, op.getLoc()));
    if (iterator == utils::IteratorType::reduction)
      reducedAxes.push_back(index.axis);
  }
}

/// The scalar that fills `tensor`, if one does.
static Value findSplat(Value tensor, ImplicitLocOpBuilder &builder) {
  Value scalar;
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    scalar = fill.value();
  else if (auto splat = tensor.getDefiningOp<tensor::SplatOp>())
    scalar = splat.getInput();
  else if (SplatElementsAttr constant;
           matchPattern(tensor, m_Constant(&constant)))
    scalar =
        arith::ConstantOp::create(builder, constant.getSplatValue<TypedAttr>());
  else if (auto elements = tensor.getDefiningOp<tensor::FromElementsOp>();
           elements && elements.getNumOperands() == 1)
    scalar = elements.getOperand(0);
  return scalar && scalar.getType() == getElementTypeOrSelf(tensor) ? scalar
                                                                    : nullptr;
}

Value Converter::read(Value tensor, ArrayRef<Subscript> subscripts) {
  bool picks = llvm::any_of(subscripts, [](const Subscript &subscript) {
    return subscript.computed;
  });
  if (Value scalar = picks ? nullptr : findSplat(tensor, outside))
    return lookup(scalar);
  Indices indices;
  for (auto [dim, subscript] : llvm::enumerate(subscripts))
    indices.push_back(
        subscript.computed
            ? Index{draft.addAxis(Size::of(tensor, static_cast<int64_t>(dim))
                                      .build(outside, op.getLoc()))}
            : subscript.index);
  Value element = draft.read(tensor, indices);
  for (auto [subscript, index] : llvm::zip(subscripts, indices))
    if (subscript.computed)
      element = PickOp::create(body, element, subscript.computed, index.axis);
  return element;
}

Value Converter::readOperand(OpOperand &operand) {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type)
    return lookup(operand.get());
  auto positions = llvm::map_to_vector(
      loops, [&](Index index) { return draft.evaluate(index); });
  SmallVector<Subscript> subscripts;
  for (auto [expr, size] : llvm::zip(
           op.getMatchingIndexingMap(&operand).getResults(), type.getShape())) {
    if (auto loop = dyn_cast<AffineDimExpr>(expr))
      subscripts.push_back({loops[loop.getPosition()]});
    else if (expr == 0 && size == 1)
      subscripts.emplace_back();
    else
      subscripts.push_back(
          {{},
           affine::expandAffineExpr(body, op.getLoc(), expr, positions, {})});
  }
  return read(operand.get(), subscripts);
}

/// The size that `condition` compares with 1, if it does.
static std::optional<Size> matchIsOne(Value condition) {
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq ||
      !isOneInteger(test.getRhs()))
    return std::nullopt;
  return Size::of(test.getLhs());
}

std::optional<Index> Converter::matchIndex(Value subscript, const Size &size,
                                           bool trustsSizes) {
  if (isZeroInteger(subscript) && size == Size(1))
    return Index{};
  auto select = subscript.getDefiningOp<arith::SelectOp>();
  bool mayBroadcast = select && isZeroInteger(select.getTrueValue()) &&
                      matchIsOne(select.getCondition()) == size;
  auto loop = (mayBroadcast ? select.getFalseValue() : subscript)
                  .getDefiningOp<linalg::IndexOp>();
  if (!loop || !loops[loop.getDim()].axis)
    return std::nullopt;
  Index index = loops[loop.getDim()];
  Value extent = draft.getExtent(index.axis);
  if (Size::of(extent) == size)
    return index;
  if (!mayBroadcast)
    return trustsSizes && !size.getConstant() ? std::optional(index)
                                              : std::nullopt;
  // A dimension of size 1 is broadcast by dividing its index by the extent.
  Value one = arith::ConstantIndexOp::create(outside, 1);
  index.divisor = arith::SelectOp::create(
      outside,
      arith::CmpIOp::create(outside, arith::CmpIPredicate::eq,
                            size.build(outside, op.getLoc()), one),
      arith::MaxUIOp::create(outside, extent, one), one);
  return index;
}

Value Converter::readExtracted(tensor::ExtractOp extract) {
  // torch.gather asserts the range of the index that it computes. Its other
  // dimensions are required to match, so that rows stay rows.
  bool isGather = !op.getBlock()->getOps<cf::AssertOp>().empty();
  SmallVector<Subscript> subscripts;
  for (auto [subscript, size] :
       llvm::zip(extract.getIndices(), Size::allOf(extract.getTensor()))) {
    std::optional<Index> index = matchIndex(subscript, size, isGather);
    subscripts.push_back(index ? Subscript{*index}
                               : Subscript{{}, lookup(subscript)});
  }
  return read(extract.getTensor(), subscripts);
}

/// Gives null for a value of the body that could not be copied.
Value Converter::lookup(Value value) {
  if (value.getParentBlock() == op.getBlock())
    return mapping.lookupOrNull(value);
  // The host cannot read a device's memory, but the kernel can.
  if (auto extract = value.getDefiningOp<tensor::ExtractOp>();
      extract && isScalar(value.getType()))
    return readExtracted(extract);
  return value;
}

void Converter::copyOp(Operation &inner) {
  body.setLoc(inner.getLoc());
  if (!llvm::all_of(inner.getResultTypes(), isScalar))
    return;
  SmallVector<Value> operands;
  for (Value operand : inner.getOperands())
    if (!operands.emplace_back(lookup(operand)))
      return;

  Value result;
  if (auto index = dyn_cast<linalg::IndexOp>(inner)) {
    result = draft.evaluate(loops[index.getDim()]);
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(inner)) {
    result = readExtracted(extract);
  } else if (auto apply = dyn_cast<affine::AffineApplyOp>(inner)) {
    unsigned dims = apply.getAffineMap().getNumDims();
    result = affine::expandAffineExpr(body, inner.getLoc(),
                                      apply.getAffineMap().getResult(0),
                                      ArrayRef(operands).take_front(dims),
                                      ArrayRef(operands).drop_front(dims));
  } else if (isa<arith::ArithDialect, math::MathDialect>(inner.getDialect()) &&
             llvm::all_of(inner.getOperandTypes(), isScalar)) {
    Operation *copy = body.clone(inner);
    copy->setOperands(operands);
    mapping.map(inner.getResults(), copy->getResults());
  }
  if (result)
    mapping.map(inner.getResult(0), result);
}

void Converter::copyBody() {
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (op.payloadUsesValueFromOperand(operand) &&
        (op.isDpsInput(operand) || op.getNumReductionLoops() == 0))
      mapping.map(op.getMatchingBlockArgument(operand), readOperand(*operand));
  for (Operation &inner : op.getBlock()->without_terminator())
    copyOp(inner);
  body.setLoc(op.getLoc());
}

FailureOr<Value> Converter::computeOutput(unsigned output) {
  std::optional<Accumulation> accumulation;
  Value value = op.getBlock()->getTerminator()->getOperand(output);
  if (op.getNumReductionLoops() != 0) {
    accumulation = matchAccumulation(op, output);
    if (!accumulation)
      return decline(
          "its reduction is not an add, max, min, and, or or argmax");
    value = accumulation->term;
  }
  value = lookup(value);
  if (!value)
    return decline("its body has an op that a kernel cannot hold, or depends "
                   "on the order of its iterations");
  if (!accumulation)
    return value;
  Value start = readOperand(*op.getDpsInitOperand(output));
  if (accumulation->kind != ReduceKind::ArgMax)
    return buildReduction(*accumulation, start, value, reducedAxes, body);
  return buildArgMax(start,
                     readOperand(*op.getDpsInitOperand(accumulation->output)),
                     value, reducedAxes, body);
}

LogicalResult Converter::writeOutput(unsigned output) {
  OpOperand *init = op.getDpsInitOperand(output);
  auto type = cast<RankedTensorType>(init->get().getType());
  AffineMap map = op.getMatchingIndexingMap(init);
  Indices indices;
  SmallVector<Value> dynamicSizes;
  bool isWhole = true;
  for (auto [dim, expr] : llvm::enumerate(map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(expr);
    indices.push_back(loop ? loops[loop.getPosition()] : Index{});
    isWhole &= loop || (expr == 0 && type.getDimSize(dim) == 1);
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(Size::of(init->get(), static_cast<int64_t>(dim))
                                 .build(outside, op.getLoc()));
  }
  for (Index loop : loops)
    isWhole &=
        !loop.axis || llvm::count(indices, loop) ==
                          (llvm::is_contained(reducedAxes, loop.axis) ? 0 : 1);
  if (!isWhole)
    return decline("it does not write each element of its result once");

  FailureOr<Value> element = computeOutput(output);
  if (failed(element))
    return failure();
  draft.write(tensor::EmptyOp::create(outside, type, dynamicSizes), indices,
              *element);
  return success();
}

LogicalResult Converter::convert() {
  Block *block = op.getBlock();
  bool guardsReads = !block->getOps<tensor::ExtractOp>().empty();
  if (op->use_empty() || llvm::any_of(*block, [&](Operation &inner) {
        return !isMemoryEffectFree(&inner) &&
               !(guardsReads && isa<cf::AssertOp>(inner));
      }))
    return decline("its body has a side effect");
  if (failed(checkTypes()))
    return failure();
  addAxes();
  copyBody();
  auto used = llvm::filter_to_vector(
      op->getResults(), [](OpResult result) { return !result.use_empty(); });
  for (OpResult result : used)
    if (failed(writeOutput(result.getResultNumber())))
      return failure();
  KernelOp kernel = draft.finish(outside);
  if (!kernel)
    return decline("it is over a kernel's limits");
  for (auto [old, result] : llvm::zip(used, kernel.getResults()))
    old.replaceAllUsesWith(result);
  return success();
}

void softmax::convertLinalgOp(linalg::LinalgOp op) {
  if (op.hasPureTensorSemantics() && succeeded(Converter(op).convert()))
    op.erase();
}
