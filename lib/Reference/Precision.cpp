#include "Precision.h"

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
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
  if (!precision.carried)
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

void PrecisionAnalysis::visit(Operation *op) {
  SmallVector<Precision> arguments;
  if (auto kernel = dyn_cast<KernelOp>(op)) {
    arguments.resize(kernel.getNumAxes());
    for (Value input : kernel.getInputs())
      arguments.push_back(seenByUser(input));
    return visitBody(op, arguments);
  }
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (OpOperand *operand : structured.getOpOperandsMatchingBBargs()) {
      arguments.push_back(seenByUser(operand->get()));
      arguments.back().carried |= structured.isDpsInit(operand) &&
                                  structured.getNumReductionLoops() != 0;
    }
    return visitBody(op, arguments);
  }

  // A size, and so an empty tensor, owes nothing to any element.
  if (isa<tensor::DimOp>(op))
    return;
  Precision precision;
  precision.carried =
      isa<CollectiveOpInterface, math::ExpOp, LoopLikeOpInterface>(op);
  precision.approximate = isa<math::MathDialect>(op->getDialect()) &&
                          !isa<math::AbsFOp, math::SqrtOp, math::FmaOp>(op);
  for (Value operand : op->getOperands())
    precision.join(seenByUser(operand));
  for (Region &region : op->getRegions()) {
    for (Value argument : region.getArguments())
      if (!argument.getType().isIndex())
        facts[argument] = precision;
    for (Operation &inner : region.getOps())
      visit(&inner);
    for (Block &block : region)
      for (Value yielded : block.getTerminator()->getOperands())
        precision.join(of(yielded));
  }
  for (Value result : op->getResults())
    facts[result] = precision;
}
