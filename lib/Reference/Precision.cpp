#include "Precision.h"

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::softmax;

double softmax::epsilonOf(Type type) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  return element ? std::ldexp(2.0, -int(element.getFPMantissaWidth())) : 0;
}

void Precision::join(const Precision &other) {
  carried |= other.carried;
  approximate |= other.approximate;
  epsilon = std::max(epsilon, other.epsilon);
}

PrecisionAnalysis::PrecisionAnalysis(func::FuncOp function) {
  for (Operation &op : function.getOps())
    visit(&op);
}

double PrecisionAnalysis::workingEpsilon(Value value) const {
  return std::min(kEpsilonF32,
                  std::max(of(value).epsilon, epsilonOf(value.getType())));
}

/// The precision of `value` with its own rounding counted in.
Precision PrecisionAnalysis::seenByUser(Value value) const {
  Precision precision = of(value);
  if (!precision.carried || precision.form == ContractForm::Score)
    return precision;
  double own = epsilonOf(value.getType());
  if (isa<KernelOp>(value.getParentBlock()->getParentOp()) &&
      !value.getDefiningOp<arith::TruncFOp>() && isa<OpResult>(value))
    own = std::min(own, kEpsilonF32);
  precision.epsilon = std::max(precision.epsilon, own);
  return precision;
}

/// Visits an op whose one block yields an element of each result.
void PrecisionAnalysis::visitBody(Operation *op,
                                  ArrayRef<Precision> arguments) {
  Block &body = op->getRegion(0).front();
  for (auto [argument, precision] : llvm::zip(body.getArguments(), arguments))
    facts[argument] = precision;
  for (Operation &inner : body)
    visit(&inner);
  for (auto [result, yielded] :
       llvm::zip(op->getResults(), body.getTerminator()->getOperands())) {
    Precision precision = of(yielded);
    facts[result] = precision;
  }
}

void PrecisionAnalysis::visitStructured(linalg::LinalgOp op) {
  bool reduces = op.getNumReductionLoops() != 0;
  SmallVector<Precision> arguments;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Precision &argument = arguments.emplace_back(seenByUser(operand->get()));
    if (reduces && op.isDpsInit(operand)) {
      argument.carried = true;
      if (argument.form == ContractForm::Constant)
        argument.form = ContractForm::Start;
    }
  }
  visitBody(op, arguments);
  // Only these forms hold for every step once they hold for the first.
  for (Value result : op->getResults())
    if (ContractForm &form = facts[result].form;
        reduces && form != ContractForm::Score && form != ContractForm::Sum)
      form = ContractForm::Other;
}

/// Whether `op` is a 16-bit product that only a sum uses, in a kernel or in a
/// linalg op. The contract lets that go unrounded.
static bool isNarrowTerm(Operation *op) {
  if (!isa<arith::MulFOp>(op) ||
      epsilonOf(op->getResult(0).getType()) <= kEpsilonF32)
    return false;
  do
    op = op->hasOneUse() ? *op->user_begin() : nullptr;
  while (isa_and_nonnull<arith::ExtFOp, arith::SelectOp>(op));
  if (auto sum = dyn_cast_or_null<ReduceOp>(op))
    return sum.getKind() == ReduceKind::Add;
  auto structured = isa_and_nonnull<arith::AddFOp>(op)
                        ? dyn_cast<linalg::LinalgOp>(op->getParentOp())
                        : nullptr;
  return structured && structured.getNumReductionLoops() != 0 &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return llvm::is_contained(structured.getRegionOutputArgs(), operand);
         });
}

void PrecisionAnalysis::visit(Operation *op) {
  if (auto kernel = dyn_cast<KernelOp>(op)) {
    SmallVector<Precision> arguments(kernel.getNumAxes());
    for (Value input : kernel.getInputs())
      arguments.push_back(seenByUser(input));
    return visitBody(op, arguments);
  }
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return visitStructured(structured);

  // A size, and so an empty tensor, owes nothing to any element.
  if (isa<tensor::DimOp>(op))
    return;
  Precision precision;
  precision.carried =
      isa<CollectiveOpInterface, math::ExpOp, LoopLikeOpInterface>(op) ||
      isNarrowTerm(op);
  precision.approximate = isa<math::MathDialect>(op->getDialect()) &&
                          !isa<math::AbsFOp, math::SqrtOp, math::FmaOp>(op);
  precision.form = ContractForm::Other;
  SmallVector<ContractForm> forms;
  auto take = [&](Value source, const Precision &known) {
    precision.join(known);
    if (epsilonOf(source.getType()) != 0)
      forms.push_back(known.form);
  };
  // Moving an element does not round it again.
  bool moves = isa<tensor::TensorDialect>(op->getDialect());
  for (Value operand : op->getOperands())
    take(operand, moves ? of(operand) : seenByUser(operand));
  for (Region &region : op->getRegions()) {
    for (Value argument : region.getArguments())
      if (!argument.getType().isIndex())
        facts[argument] = precision;
    for (Operation &inner : region.getOps())
      visit(&inner);
    for (Block &block : region)
      for (Value yielded : block.getTerminator()->getOperands())
        take(yielded, of(yielded));
  }
  for (OpResult result : op->getResults()) {
    precision.form = deriveForm(result, forms, precision.isExact());
    facts[result] = precision;
  }
}
