// Upstream's ops trust their sizes and indices, so those that stay are checked
// here. MLIR's own runtime verification would not do: it asserts, names no
// size, and passes over reshapes, pads and concatenations of tensors.

#include "HostChecks.h"
#include "Steps.h"
#include "softmax/Import/Temporaries.h"
#include "softmax/Runtime.h"
#include "softmax/Support/CodeBuilder.h"
#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Builds the checks of one op, before it.
class Checker {
public:
  explicit Checker(Operation *op) : op(op), b(op) {
    // A terminator that holds ops, such as a forall's, takes no others.
    if (op->getParentOp()->hasTrait<OpTrait::IsTerminator>())
      b.setInsertionPoint(op->getParentOp());
  }

  void check(linalg::LinalgOp structured);
  void checkReach(linalg::LinalgOp structured);
  void check(tensor::ExtractOp extract);
  void check(tensor::InsertOp insert);
  void check(tensor::ExtractSliceOp slice) {
    checkSlice(slice, slice.getSource());
  }
  void check(tensor::InsertSliceOp slice) { checkInsertion(slice); }
  void check(tensor::ParallelInsertSliceOp slice) { checkInsertion(slice); }
  void check(tensor::ExpandShapeOp expand);
  void check(tensor::ReshapeOp reshape);
  void check(tensor::CastOp cast);
  void check(tensor::PadOp pad);
  void check(tensor::ConcatOp concat);
  void check(tensor::DimOp dim);
  void check(tensor::EmptyOp empty);
  void checkAtEnd(tensor::EmptyOp empty) {
    b.setInsertionPoint(op->getBlock()->getTerminator());
    checkNew(empty.getType(), empty.getDynamicSizes());
  }
  void check(tensor::SplatOp splat) {
    checkNew(splat.getType(), splat.getDynamicSizes());
  }
  void check(tensor::GenerateOp generate) {
    checkNew(generate.getType(), generate.getDynamicExtents());
  }
  void check(scf::YieldOp yield);

private:
  /// The lowest and the highest of some indices.
  using Range = std::pair<Value, Value>;

  Value get(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
  }
  Value sizeOf(Value shaped, size_t dim);
  Values sizesOf(Value shaped);
  Value isWithin(Value index, Value size) {
    return b.both(b.less(b.index(-1), index), b.less(index, size));
  }

  /// Null if the condition always holds.
  RequireOp build(Value condition, const Twine &message, Value first,
                  Value second);
  void require(Value condition, const Twine &message, Value first,
               Value second);
  void requireEqual(Value first, const Twine &firstName, Value second,
                    const Twine &secondName);
  Value checkProduct(ArrayRef<Value> sizes);
  void checkNew(RankedTensorType type, ValueRange dynamicSizes);
  Range bound(AffineExpr index, ArrayRef<Value> extents);
  Value checkIndices(Value tensor, ValueRange indices);
  void checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole);
  template <typename Op>
  void checkInsertion(Op slice);

  Operation *op;
  CodeBuilder b;
};
} // namespace

static std::string nameDimension(size_t dim, const Twine &owner) {
  return ("dimension " + Twine(dim) + " of " + owner).str();
}

static std::string nameDimension(size_t dim, OpOperand &operand) {
  return nameDimension(dim, "operand " + Twine(operand.getOperandNumber() + 1));
}

Value Checker::sizeOf(Value shaped, size_t dim) {
  auto number = static_cast<int64_t>(dim);
  return isa<RankedTensorType>(shaped.getType())
             ? Size::of(shaped, number).build(b, b.getLoc())
             : linalg::createOrFoldDimOp(b, b.getLoc(), shaped, number);
}

Values Checker::sizesOf(Value shaped) {
  auto type = dyn_cast<ShapedType>(shaped.getType());
  return llvm::map_to_vector<4>(
      llvm::seq<size_t>(type ? type.getRank() : 0),
      [&](size_t dim) { return sizeOf(shaped, dim); });
}

RequireOp Checker::build(Value condition, const Twine &message, Value first,
                         Value second) {
  if (matchPattern(condition, m_One()))
    return nullptr;
  return RequireOp::create(
      b, condition,
      ("'" + op->getName().getStringRef() + "': " + message).str(), first,
      second);
}

void Checker::require(Value condition, const Twine &message, Value first,
                      Value second) {
  if (RequireOp check = build(condition, message, first, second))
    (void)moveToHost(check);
}

void Checker::requireEqual(Value first, const Twine &firstName, Value second,
                           const Twine &secondName) {
  if (Size::of(first) != Size::of(second))
    require(b.equal(first, second),
            "sizes disagree: " + firstName + " is {0}, but " + secondName +
                " is {1}",
            first, second);
}

/// Gives the product of `sizes`, which then has not wrapped around.
Value Checker::checkProduct(ArrayRef<Value> sizes) {
  // A size of 0 counts as 1 towards the limit, so that strides fit it too.
  Value product = b.index(1), span = product;
  for (Value size : sizes) {
    if (!Size::of(size).isOfDimensions())
      require(b.less(b.index(-1), size), "a size of {0} is negative", size,
              size);
    Value room = b.div(b.index(SOFTMAX_RT_MAX_ELEMENTS), span);
    require(b.negate(b.less(room, size)),
            "{0} times {1} elements are over the limit of 2^40", span, size);
    span = b.max(b.mul(span, b.max(size, b.index(1))), b.index(1));
    product = b.mul(product, size);
  }
  return product;
}

void Checker::checkNew(RankedTensorType type, ValueRange dynamicSizes) {
  checkProduct(getValueOrCreateConstantIndexOp(
      b, b.getLoc(), getMixedValues(type.getShape(), dynamicSizes, b)));
}

/// The indices that `index` takes in loops that are not empty. A remainder that
/// wraps around is taken to reach every value.
Checker::Range Checker::bound(AffineExpr index, ArrayRef<Value> extents) {
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return {b.index(0), b.add(extents[loop.getPosition()], -1)};
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return {b.index(constant.getValue()), b.index(constant.getValue())};
  auto binary = cast<AffineBinaryOpExpr>(index);
  auto [low, high] = bound(binary.getLHS(), extents);
  auto [otherLow, otherHigh] = bound(binary.getRHS(), extents);
  if (index.getKind() == AffineExprKind::Add)
    return {b.add(low, otherLow), b.add(high, otherHigh)};

  // The other operand is a constant, so both ends stay ends.
  Value constant = otherLow;
  auto apply = [&](Value end) {
    return index.getKind() == AffineExprKind::Mul ? b.mul(end, constant)
           : index.getKind() == AffineExprKind::CeilDiv
               ? b.binary<arith::CeilDivSIOp>(end, constant)
               : b.binary<arith::FloorDivSIOp>(end, constant);
  };
  Value first = apply(low), last = apply(high);
  if (index.getKind() != AffineExprKind::Mod)
    return {b.min(first, last), b.max(first, last)};
  Value stays = b.equal(first, last), taken = b.mul(first, constant);
  return {b.select(stays, b.sub(low, taken), b.index(0)),
          b.select(stays, b.sub(high, taken), b.add(constant, -1))};
}

/// The first operand that `loop` alone indexes, and that dimension of it.
static std::pair<OpOperand *, unsigned> findExtent(linalg::LinalgOp structured,
                                                   unsigned loop) {
  for (OpOperand &operand : structured->getOpOperands())
    if (std::optional<unsigned> dim =
            structured.getMatchingIndexingMap(&operand).getResultPosition(
                getAffineDimExpr(loop, structured.getContext())))
      return {&operand, *dim};
  llvm_unreachable("linalg's verifier finds an extent for each loop");
}

void Checker::check(linalg::LinalgOp structured) {
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = structured.getMatchingIndexingMap(&operand);
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        continue;
      auto [first, firstDim] = findExtent(structured, loop.getPosition());
      Value size = sizeOf(operand.get(), dim);
      requireEqual(size, nameDimension(dim, operand),
                   sizeOf(first->get(), firstDim),
                   nameDimension(firstDim, *first));
    }
  }
}

void Checker::checkReach(linalg::LinalgOp structured) {
  Values extents;
  Value isEmpty = b.constant(b.getBoolAttr(false));
  for (unsigned loop = 0; loop < structured.getNumLoops(); ++loop) {
    auto [operand, dim] = findExtent(structured, loop);
    extents.push_back(sizeOf(operand->get(), dim));
    isEmpty = b.either(isEmpty, b.equal(extents[loop], b.index(0)));
  }

  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = structured.getMatchingIndexingMap(&operand);
    for (auto [dim, index] : llvm::enumerate(map.getResults())) {
      if (isa<AffineDimExpr>(index))
        continue;
      Value size = sizeOf(operand.get(), dim);
      auto [low, high] = bound(index, extents);
      Value worst = b.select(b.less(low, b.index(0)), low, high);
      require(b.either(isEmpty, isWithin(worst, size)),
              "its loops reach index {0}, but " + nameDimension(dim, operand) +
                  " is {1}",
              worst, size);
    }
  }
}

/// Requires the indices that the host knows to be in range. Gives whether the
/// others are, or null if there are none.
Value Checker::checkIndices(Value tensor, ValueRange indices) {
  Value areOthersValid;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    Value size = sizeOf(tensor, dim), isValid = isWithin(index, size);
    RequireOp check = build(isValid,
                            "the index is {0}, but " +
                                nameDimension(dim, "its tensor") + " is {1}",
                            index, size);
    // Only a scalar has a value that can stand in for a missing one.
    if (check && failed(moveToHost(check)) &&
        isScalar(getElementTypeOrSelf(tensor))) {
      check.erase();
      areOthersValid = b.both(areOthersValid, isValid);
    }
  }
  return areOthersValid;
}

/// A read that the host cannot check gives what `softmax.pick` does.
void Checker::check(tensor::ExtractOp extract) {
  Value isValid = checkIndices(extract.getTensor(), extract.getIndices());
  Type type = extract.getType();
  if (isValid && !extract->use_empty())
    extract.replaceAllUsesWith(b.choose(
        isValid, [&] { return b.clone(*extract)->getResult(0); },
        [&] {
          return isa<FloatType>(type) ? b.real(NAN, type) : b.integer(0, type);
        }));
}

/// A write that the host cannot check changes nothing. It rewrites the first
/// element, since a branch that yields a tensor may need a copy of it.
void Checker::check(tensor::InsertOp insert) {
  Value isValid = checkIndices(insert.getDest(), insert.getIndices());
  if (!isValid)
    return;
  Value zero = b.index(0);
  for (auto [dim, index] : llvm::enumerate(insert.getIndicesMutable())) {
    Value size = sizeOf(insert.getDest(), dim);
    require(b.less(zero, size), nameDimension(dim, "its tensor") + " is {0}",
            size, size);
    index.set(b.select(isValid, index.get(), zero));
  }
  Value old =
      tensor::ExtractOp::create(b, insert.getDest(), insert.getIndices());
  insert.getScalarMutable().set(b.select(isValid, insert.getScalar(), old));
}

void Checker::checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole) {
  Value zero = b.index(0), one = b.index(1);
  for (auto [dim, size] : llvm::enumerate(sizesOf(whole))) {
    Value first = get(slice.getMixedOffsets()[dim]);
    Value count = get(slice.getMixedSizes()[dim]);
    Value step = get(slice.getMixedStrides()[dim]);
    std::string name = nameDimension(dim, "its tensor");
    Value isEmpty = b.equal(count, zero);
    require(b.either(isEmpty, isWithin(first, size)),
            "a slice starts at {0}, but " + name + " is {1}", first, size);

    // Dividing the room by the step cannot overflow, as the last index might.
    Value descends = b.less(step, zero);
    Value room = b.select(descends, first, b.sub(b.sub(size, one), first));
    Value distance = b.select(descends, b.sub(zero, step), step);
    Value stays = b.equal(step, zero);
    Value most =
        b.select(stays, b.index(SOFTMAX_RT_MAX_ELEMENTS),
                 b.add(b.div(room, b.select(stays, one, distance)), 1));
    require(b.either(isEmpty, isWithin(b.sub(count, one), most)),
            "a slice takes {0} indices of " + name + ", where {1} fit", count,
            most);
  }
}

template <typename Op>
void Checker::checkInsertion(Op slice) {
  checkSlice(slice, slice.getDest());
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  size_t kept = 0;
  for (auto [dim, count] : llvm::enumerate(slice.getMixedSizes())) {
    if (dropped[dim])
      continue;
    requireEqual(sizeOf(slice.getSource(), kept),
                 nameDimension(kept, "its source"), get(count), "the slice's");
    ++kept;
  }
}

void Checker::check(tensor::ExpandShapeOp expand) {
  SmallVector<OpFoldResult> shape = expand.getMixedOutputShape();
  for (auto [dim, group] : llvm::enumerate(expand.getReassociationIndices())) {
    auto parts = llvm::map_to_vector(
        group, [&](int64_t part) { return get(shape[part]); });
    Size product;
    bool isPlain = true;
    for (Value part : parts) {
      product = product * Size::of(part);
      isPlain &= Size::of(part).isOfDimensions();
    }
    if (!isPlain ||
        product != Size::of(expand.getSrc(), static_cast<int64_t>(dim)))
      requireEqual(sizeOf(expand.getSrc(), dim),
                   nameDimension(dim, "its source"), checkProduct(parts),
                   "the product of its parts");
  }
}

void Checker::check(tensor::ReshapeOp reshape) {
  if (!isa<RankedTensorType>(reshape.getType()) ||
      !isa<RankedTensorType>(reshape.getSource().getType()))
    return;
  b.setInsertionPointAfter(reshape);
  Value before = checkProduct(sizesOf(reshape.getSource()));
  requireEqual(before, "the number of its source's elements",
               checkProduct(sizesOf(reshape)), "that of its result's");
}

void Checker::check(tensor::CastOp cast) {
  auto type = dyn_cast<RankedTensorType>(cast.getType());
  if (!type)
    return;
  requireEqual(b.fold<tensor::RankOp>(cast.getSource()), "its source's rank",
               b.index(type.getRank()), "its result's");
  for (auto [dim, size] : llvm::enumerate(type.getShape()))
    if (ShapedType::isStatic(size))
      requireEqual(sizeOf(cast.getSource(), dim),
                   nameDimension(dim, "its source"), b.index(size),
                   "its result's");
}

void Checker::check(tensor::PadOp pad) {
  Values padded = sizesOf(pad.getSource());
  for (auto [dim, size] : llvm::enumerate(padded)) {
    for (Value amount :
         {get(pad.getMixedLowPad()[dim]), get(pad.getMixedHighPad()[dim])}) {
      require(isWithin(amount, b.index(SOFTMAX_RT_MAX_ELEMENTS)),
              "a padding of {0} is negative, or over the limit of {1}", amount,
              b.index(SOFTMAX_RT_MAX_ELEMENTS));
      size = b.add(size, amount);
    }
    if (!pad.getResultType().isDynamicDim(dim))
      requireEqual(size, nameDimension(dim, "its source") + ", once padded,",
                   sizeOf(pad, dim), "its result's");
  }
  checkProduct(padded);
}

void Checker::check(tensor::ConcatOp concat) {
  Values sizes = sizesOf(concat.getOperand(0));
  for (OpOperand &operand : llvm::drop_begin(op->getOpOperands()))
    for (auto [dim, size] : llvm::enumerate(sizesOf(operand.get())))
      if (dim == concat.getDim())
        sizes[dim] = b.add(sizes[dim], size);
      else
        requireEqual(size, nameDimension(dim, operand), sizes[dim],
                     nameDimension(dim, op->getOpOperand(0)));
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!concat.getType().isDynamicDim(dim))
      requireEqual(size, nameDimension(dim, "its operands together"),
                   sizeOf(concat, dim), "its result's");
}

void Checker::check(tensor::DimOp dim) {
  Value rank = b.fold<tensor::RankOp>(dim.getSource());
  require(isWithin(dim.getIndex(), rank),
          "it asks for dimension {0}, but its tensor has rank {1}",
          dim.getIndex(), rank);
}

/// The outermost ones are left to `checkTemporaries`.
void Checker::check(tensor::EmptyOp empty) {
  if (!isa<FunctionOpInterface>(op->getParentOp()))
    checkNew(empty.getType(), empty.getDynamicSizes());
}

void Checker::check(scf::YieldOp yield) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (!loop)
    return;
  for (auto [next, initial] :
       llvm::zip(op->getOpOperands(), loop.getInitArgs()))
    if (isa<RankedTensorType>(initial.getType()))
      for (auto [dim, size] : llvm::enumerate(sizesOf(next.get())))
        requireEqual(size, nameDimension(dim, next), sizeOf(initial, dim),
                     "what its loop started with");
}

void softmax::checkCompoundIndices(ModuleOp module) {
  SmallVector<linalg::LinalgOp> ops;
  module.walk([&](linalg::LinalgOp op) {
    if (op->getParentOfType<FunctionOpInterface>() &&
        !op.hasOnlyProjectedPermutations())
      ops.push_back(op);
  });
  for (linalg::LinalgOp op : ops)
    Checker(op).checkReach(op);
}

void softmax::checkBounds(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getParentOfType<FunctionOpInterface>())
      ops.push_back(op);
    return isa<KernelOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation *op : ops)
    llvm::TypeSwitch<Operation *>(op)
        .Case<linalg::LinalgOp, tensor::ExtractOp, tensor::InsertOp,
              tensor::ExtractSliceOp, tensor::InsertSliceOp,
              tensor::ParallelInsertSliceOp, tensor::ExpandShapeOp,
              tensor::ReshapeOp, tensor::CastOp, tensor::PadOp,
              tensor::ConcatOp, tensor::DimOp, tensor::EmptyOp, tensor::SplatOp,
              tensor::GenerateOp, scf::YieldOp>(
            [](auto each) { Checker(each).check(each); });
  // Most checks come to nothing.
  IRRewriter rewriter(module.getContext());
  (void)runRegionDCE(rewriter, module->getRegions());
}

/// Whether `other` is a tensor that has each of `sizes`, and perhaps more.
static bool hasSizes(Value other, ArrayRef<Size> sizes) {
  if (!isa<RankedTensorType>(other.getType()))
    return false;
  SmallVector<Size, 4> others = Size::allOf(other);
  return llvm::all_of(sizes, [&](const Size &size) {
    return size == Size(1) ||
           llvm::count(sizes, size) <= llvm::count(others, size);
  });
}

void softmax::checkTemporaries(func::FuncOp function) {
  // Each call checks these.
  SmallVector<Value> bounded(function.getArguments());
  llvm::append_range(bounded, function.front().getTerminator()->getOperands());
  for (auto empty : llvm::to_vector(function.getOps<tensor::EmptyOp>())) {
    SmallVector<Size, 4> sizes = Size::allOf(empty);
    if (llvm::none_of(bounded,
                      [&](Value other) { return hasSizes(other, sizes); }))
      Checker(empty).checkAtEnd(empty);
  }
}
