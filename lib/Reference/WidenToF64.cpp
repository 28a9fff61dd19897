// Makes every float of a function an f64, by changing types in place. What the
// contract fixes to the bit is rounded to its old type and extended again.

#include "Stages.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

static bool isNarrow(Type type) {
  Type element = getElementTypeOrSelf(type);
  return isa<FloatType>(element) && !element.isF64();
}

static void makeWide(Value value) {
  if (!isNarrow(value.getType()))
    return;
  Type f64 = Float64Type::get(value.getContext());
  auto shaped = dyn_cast<ShapedType>(value.getType());
  value.setType(shaped ? Type(shaped.clone(f64)) : f64);
}

/// Gives the present users of `value` what `build` makes of it.
static void interpose(Value value, function_ref<Value(LoopBuilder &)> build) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(value.getUses()));
  LoopBuilder b(value.getLoc(), value.getContext());
  b.setInsertionPointAfterValue(value);
  Value replacement = build(b);
  for (OpOperand *use : uses)
    use->set(replacement);
}

/// For a value whose type has to stay.
static void extendForUsers(Value value) {
  if (!isNarrow(value.getType()))
    return;
  interpose(value, [&](LoopBuilder &b) {
    if (!isa<TensorType>(value.getType()))
      return b.toF64(value);
    return b.tabulateLike(
        value, [&](ValueRange at) { return b.toF64(b.at(value, at)); });
  });
}

namespace {
/// What must be read off an op before any type changes.
struct Declared {
  Operation *op;
  Type firstOperand;
  bool rounds;
};
} // namespace

static bool rounds(Operation *op, const PrecisionAnalysis &analysis) {
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<arith::ExtFOp, arith::SelectOp>(op) &&
         isa<FloatType>(op->getResultTypes().front()) &&
         isNarrow(op->getResultTypes().front()) &&
         !analysis.of(op->getResult(0)).carried;
}

static void widenOp(const Declared &declared) {
  Operation *op = declared.op;
  if (isa<arith::BitcastOp>(op) && isNarrow(declared.firstOperand))
    op->setOperand(0, LoopBuilder(op->getLoc(), op)
                          .narrow(op->getOperand(0), declared.firstOperand));
  if (isa<arith::BitcastOp, arith::ConstantOp>(op))
    return extendForUsers(op->getResult(0));

  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::for_each(block.getArguments(), makeWide);
  for (Value result : op->getResults()) {
    Type type = result.getType();
    makeWide(result);
    if (declared.rounds)
      interpose(result, [&](LoopBuilder &b) {
        return b.toF64(b.narrow(result, type));
      });
  }
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    op->replaceAllUsesWith(op->getOperands());
    op->erase();
  }
}

void softmax::widenToF64(func::FuncOp function) {
  PrecisionAnalysis analysis(function);
  SmallVector<Declared> ops;
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(
        {op, op->getNumOperands() != 0 ? op->getOperand(0).getType() : Type(),
         rounds(op, analysis)});
  });
  llvm::for_each(function.getArguments(), extendForUsers);
  llvm::for_each(ops, widenOp);
}
