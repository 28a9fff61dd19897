// Makes every float of a function a wide number, by changing types in place.
// What the contract fixes to the bit is rounded to its old type.

#include "Stages.h"
#include "Wide.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

using namespace mlir;
using namespace mlir::softmax;

/// Rounded to its declared type.
static constexpr StringLiteral kExact = "reference.exact";
/// The same, but it follows an approximation, whose error may outlast it.
static constexpr StringLiteral kRounded = "reference.rounded";
/// It follows a rounding to 16 bits that the oracle skips.
static constexpr StringLiteral kCoarse = "reference.coarse";

static bool isArithmetic(Operation *op) {
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<arith::ConstantOp, arith::SelectOp>(op);
}

static bool isFloat(Type type) { return isa<FloatType>(type); }

static bool holdsFloats(Value value) {
  auto tensor = dyn_cast<TensorType>(value.getType());
  return isFloat(tensor ? tensor.getElementType() : value.getType());
}

void softmax::markRoundings(func::FuncOp function,
                            const PrecisionAnalysis &analysis) {
  Attribute mark = UnitAttr::get(function.getContext());
  function.walk([&](Operation *op) {
    if (!(isArithmetic(op) || isa<CollectiveOpInterface>(op)) ||
        llvm::none_of(op->getResultTypes(), isFloat))
      return;
    Precision precision = analysis.of(op->getResult(0));
    if (!precision.carried && !isa<arith::ExtFOp>(op))
      op->setAttr(precision.approximate ? kRounded : kExact, mark);
    if (precision.epsilon > kEpsilonF32)
      op->setAttr(kCoarse, mark);
  });
}

/// Gives `uses` what `build` makes of `value`.
static void interpose(Value value, ArrayRef<OpOperand *> uses,
                      function_ref<Value(LoopBuilder &)> build) {
  if (uses.empty())
    return;
  LoopBuilder b(value.getLoc(), value.getContext());
  b.setInsertionPointAfterValue(value);
  Value replacement = build(b);
  for (OpOperand *use : uses)
    use->set(replacement);
}

/// Whether a user only reads elements, which can be widened one by one.
static bool readsElements(OpOperand *use) {
  auto structured = dyn_cast<linalg::LinalgOp>(use->getOwner());
  return isa<TensorType>(use->get().getType()) &&
         (structured ? structured.isDpsInput(use)
                     : isa<tensor::DimOp, tensor::ExtractOp>(use->getOwner()));
}

/// For a value whose type has to stay.
static void widenForUsers(Value value) {
  if (!holdsFloats(value))
    return;
  auto uses = llvm::filter_to_vector(
      llvm::make_pointer_range(value.getUses()),
      [](OpOperand *use) { return !readsElements(use); });
  interpose(value, uses, [&](LoopBuilder &b) {
    WideMath wide(b);
    if (!isa<TensorType>(value.getType()))
      return wide.pack(wide.from(value));
    return b.tabulate(
        tensor::getMixedSizes(b, b.getLoc(), value),
        WideMath::getPackedType(b.getContext()),
        [&](ValueRange at) { return wide.pack(wide.from(b.at(value, at))); });
  });
}

static void widenType(Value value) {
  if (!holdsFloats(value))
    return;
  Type packed = WideMath::getPackedType(value.getContext());
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  value.setType(tensor ? Type(tensor.clone(packed)) : packed);
}

/// An op that moves numbers about, and computes none.
static void widenTypes(Operation *op) {
  if (isa<arith::ConstantOp>(op) ||
      (isa<tensor::ExtractOp>(op) && holdsFloats(op->getOperand(0))))
    return widenForUsers(op->getResult(0));
  llvm::for_each(op->getResults(), widenType);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (auto [operand, element] :
         llvm::zip(structured.getOpOperandsMatchingBBargs(),
                   structured.getBlock()->getArguments()))
      (holdsFloats(operand->get()) ? widenForUsers : widenType)(element);
    return;
  }
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::for_each(block.getArguments(), widenType);
}

/// The result of `op`, if the format has arithmetic for it.
static std::optional<Wide> computeWide(Operation *op, LoopBuilder &b) {
  WideMath wide(b);
  auto operand = [&](unsigned at) { return wide.unpack(op->getOperand(at)); };
  auto add = [&](const Wide &x, const Wide &y) {
    return wide.add(x, y, /*addsTerms=*/op->hasAttr(kCoarse));
  };
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return operand(0);
  if (op->hasAttr(kExact))
    return std::nullopt;
  if (isa<arith::AddFOp>(op))
    return add(operand(0), operand(1));
  if (isa<arith::SubFOp>(op))
    return add(operand(0), wide.negate(operand(1)));
  if (isa<arith::MulFOp>(op))
    return wide.multiply(operand(0), operand(1));
  if (isa<arith::DivFOp>(op))
    return wide.divide(operand(0), operand(1));
  if (isa<math::FmaOp>(op))
    return add(wide.multiply(operand(0), operand(1)), operand(2));
  if (isa<arith::NegFOp>(op))
    return wide.negate(operand(0));
  if (isa<math::AbsFOp>(op))
    return wide.abs(operand(0));
  if (isa<math::ExpOp>(op))
    return wide.exp(operand(0));
  if (isa<math::LogOp>(op))
    return wide.log(operand(0));
  return std::nullopt;
}

/// A copy of `op` on f64s. A bitcast keeps its `declared` operand type.
static Operation *computeInF64(Operation *op, Type declared, LoopBuilder &b) {
  WideMath wide(b);
  SmallVector<Value> operands(op->getOperands());
  for (Value &operand : operands)
    if (isa<VectorType>(operand.getType()))
      operand = wide.toF64(wide.unpack(operand));
  bool keepsTypes = isa<arith::BitcastOp>(op);
  if (keepsTypes && isFloat(declared))
    operands[0] = b.narrow(operands[0], declared);
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  copy->setDiscardableAttrs(b.getDictionaryAttr({}));
  for (Value result : copy->getResults())
    if (isFloat(result.getType()) && !keepsTypes)
      result.setType(b.getF64Type());
  return copy;
}

/// Gives `result`, which `op` has in f64, what the operands know beyond that.
static Wide widenResult(Operation *op, Value result, LoopBuilder &b) {
  WideMath wide(b);
  Wide number = wide.from(result);
  if (op->hasAttr(kExact))
    return number;
  if (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
          arith::MinNumFOp>(op)) {
    auto takeIfChosen = [&](unsigned operand, Value otherwise) {
      Value chosen = b.compare(arith::CmpFPredicate::OEQ, result,
                               result.getDefiningOp()->getOperand(operand));
      return b.select(chosen, op->getOperand(operand), otherwise);
    };
    return wide.unpack(takeIfChosen(0, takeIfChosen(1, wide.pack(number))));
  }
  // These are near their operand where that has cancelled to near 0.
  if (isa<math::TanhOp, math::SinOp, math::ErfOp, math::ExpM1Op, math::Log1pOp,
          math::SqrtOp>(op)) {
    Wide operand = wide.unpack(op->getOperand(0));
    number.term =
        b.larger(b.make<arith::MinNumFOp>(
                     wide.termToF64(operand),
                     b.multiply(number.term, wide.cancellation(operand))),
                 number.term);
  }
  return number;
}

static void widenArithmetic(Operation *op, Type firstOperand) {
  LoopBuilder b(op->getLoc(), op);
  WideMath wide(b);
  auto finish = [&](Value old, Wide number) {
    if (op->hasAttr(kExact) || op->hasAttr(kRounded)) {
      Wide rounded = wide.from(b.narrow(wide.toF64(number), old.getType()));
      if (op->hasAttr(kRounded))
        rounded.term = wide.termToF64(number);
      number = rounded;
    }
    old.replaceAllUsesWith(wide.pack(number));
  };
  if (std::optional<Wide> number = computeWide(op, b)) {
    finish(op->getResult(0), *number);
  } else {
    for (auto [old, result] : llvm::zip(
             op->getResults(), computeInF64(op, firstOperand, b)->getResults()))
      if (isFloat(old.getType()))
        finish(old, widenResult(op, result, b));
      else
        old.replaceAllUsesWith(result);
  }
  op->erase();
}

void softmax::widen(func::FuncOp function) {
  // Each op with its first operand's type, before any type changes.
  SmallVector<std::pair<Operation *, Type>> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.emplace_back(op, op->getNumOperands() != 0 ? op->getOperand(0).getType()
                                                   : Type());
  });
  llvm::for_each(function.getArguments(), widenForUsers);
  for (auto [op, firstOperand] : ops) {
    if (!isArithmetic(op))
      widenTypes(op);
    else if (isFloat(firstOperand) ||
             llvm::any_of(op->getResultTypes(), isFloat))
      widenArithmetic(op, firstOperand);
  }
}
