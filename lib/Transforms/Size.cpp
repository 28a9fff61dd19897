#include "softmax/Transforms/Size.h"

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Follows definitions for a limited number of steps, so that a question takes
/// constant time. What it does not reach is an unknown.
class Size::Reader {
public:
  Size read(OpFoldResult value);
  Size read(Value tensor, int64_t dimension);

private:
  std::optional<Size> readDefinition(Operation *op);
  std::optional<Size> readDefinition(OpResult tensor, int64_t dimension);

  int steps = 256;
};

Size Size::Reader::read(OpFoldResult value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return Size(*constant);
  auto integer = cast<Value>(value);
  // Front ends count in i32 and i64 too, and take it that sizes fit.
  Type type = integer.getType();
  if (Operation *op = integer.getDefiningOp();
      op && --steps > 0 &&
      (type.isIndex() || type.isInteger(32) || type.isInteger(64)))
    if (std::optional<Size> size = readDefinition(op))
      return *size;
  return Size(Unknown{integer, kNoDimension});
}

std::optional<Size> Size::Reader::readDefinition(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    int64_t dimension = dim.getConstantIndex().value_or(-1);
    if (!type || dimension < 0 || dimension >= type.getRank())
      return std::nullopt;
    return read(dim.getSource(), dimension);
  }
  if (isa<arith::SelectOp, arith::MaxUIOp, arith::MaxSIOp>(op)) {
    OperandRange choices = op->getOperands().take_back(2);
    Size first = read(choices[0]);
    return first == read(choices[1]) ? std::optional(first) : std::nullopt;
  }
  if (!isa<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp, arith::MulIOp>(
          op))
    return std::nullopt;
  Size product;
  for (Value operand : op->getOperands())
    product = product * read(operand);
  return product.isOfDimensions() ? std::optional(product) : std::nullopt;
}

Value softmax::getInitialValue(Value carried) {
  OpOperand *initial = nullptr;
  if (auto loop = carried.getDefiningOp<scf::ForOp>())
    initial = loop.getTiedLoopInit(cast<OpResult>(carried));
  else if (auto argument = dyn_cast<BlockArgument>(carried))
    if (auto owner =
            dyn_cast_or_null<scf::ForOp>(argument.getOwner()->getParentOp()))
      initial = owner.getTiedLoopInit(argument);
  return initial ? initial->get() : nullptr;
}

Size Size::Reader::read(Value tensor, int64_t dimension) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (!type.isDynamicDim(dimension))
    return Size(type.getDimSize(dimension));
  if (Value initial = getInitialValue(tensor); initial && --steps > 0)
    return read(initial, dimension);
  if (auto result = dyn_cast<OpResult>(tensor); result && --steps > 0)
    if (std::optional<Size> size = readDefinition(result, dimension))
      return *size;
  return Size(Unknown{tensor, dimension});
}

std::optional<Size> Size::Reader::readDefinition(OpResult tensor,
                                                 int64_t dimension) {
  Operation *op = tensor.getOwner();
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return read(empty.getDynamicSize(dimension));
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
    return read(expand.getMixedOutputShape()[dimension]);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return read(
        slice.getSizes()[slice.getType().getDynamicDimIndex(dimension)]);
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    Size product;
    ReassociationIndices group = collapse.getReassociationIndices()[dimension];
    for (int64_t part : group)
      product = product * read(collapse.getSrc(), part);
    return product;
  }
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(op))
    return read(writer.getTiedOpOperand(tensor)->get(), dimension);
  if (isa<tensor::CastOp, SoftmaxOp, LogSoftmaxOp>(op) &&
      isa<RankedTensorType>(op->getOperand(0).getType()))
    return read(op->getOperand(0), dimension);
  return std::nullopt;
}

Size Size::of(OpFoldResult value) { return Reader().read(value); }

Size Size::of(Value tensor, int64_t dimension) {
  return Reader().read(tensor, dimension);
}

SmallVector<Size, 4> Size::allOf(Value tensor) {
  return llvm::map_to_vector(
      llvm::seq(cast<RankedTensorType>(tensor.getType()).getRank()),
      [&](int64_t dimension) { return of(tensor, dimension); });
}

std::optional<int64_t> Size::getConstant() const {
  return unknowns.empty() ? std::optional(factor) : std::nullopt;
}

bool Size::isOfDimensions() const {
  return factor >= 0 && llvm::all_of(unknowns, [](const Unknown &unknown) {
           return unknown.second != kNoDimension;
         });
}

bool Size::isDimension(Value tensor, int64_t dimension) const {
  return *this == Size(Unknown{tensor, dimension});
}

bool Size::operator==(const Size &other) const {
  return factor == other.factor &&
         std::is_permutation(unknowns.begin(), unknowns.end(),
                             other.unknowns.begin(), other.unknowns.end());
}

Size Size::operator*(const Size &other) const {
  Size product = *this;
  // It wraps around, as the arithmetic that it stands for does.
  llvm::MulOverflow(factor, other.factor, product.factor);
  product.unknowns.append(other.unknowns);
  return product;
}

std::optional<Size> Size::divideBy(const Size &divisor) const {
  if (divisor.factor <= 0 || factor % divisor.factor != 0)
    return std::nullopt;
  Size quotient = *this;
  quotient.factor /= divisor.factor;
  for (const Unknown &unknown : divisor.unknowns) {
    auto *found = llvm::find(quotient.unknowns, unknown);
    if (found == quotient.unknowns.end())
      return std::nullopt;
    quotient.unknowns.erase(found);
  }
  return quotient;
}

Value Size::build(OpBuilder &builder, Location location) const {
  Value product;
  if (factor != 1 || unknowns.empty())
    product = arith::ConstantIndexOp::create(builder, location, factor);
  for (auto [value, dimension] : unknowns) {
    if (dimension != kNoDimension)
      value = tensor::DimOp::create(builder, location, value, dimension);
    else if (!value.getType().isIndex())
      value = arith::IndexCastOp::create(builder, location,
                                         builder.getIndexType(), value);
    product = product ? arith::MulIOp::create(builder, location, product, value)
                      : value;
  }
  return product;
}

OpFoldResult Size::buildOrFold(OpBuilder &builder, Location location) const {
  if (unknowns.empty())
    return builder.getIndexAttr(factor);
  return build(builder, location);
}
