#include "softmax/Schedule/RowMaxima.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::softmax;

static SetVector<Value> findProportional(KernelOp kernel, const RowMax &row,
                                         function_ref<bool(Value)> isFixed) {
  // A max of +inf leaves nothing of a finite score's exponential. That is right
  // only for a value that is then 0 or NaN anyway: one that is shifted by the
  // max itself, or depends on a sum of the exponentials.
  DenseSet<Value> fromMax{row.max}, shifted{row.score}, vanishing;
  vanishing.insert_range(row.max.getDefiningOp()->getResults().drop_front());
  bool allowsAnyShift = !vanishing.empty();
  SetVector<Value> proportional;

  for (Operation &op : kernel.getBody()->without_terminator()) {
    for (DenseSet<Value> *derived : {&fromMax, &vanishing})
      if (llvm::any_of(op.getOperands(),
                       [&](Value v) { return derived->contains(v); }))
        derived->insert_range(op.getResults());
    auto extends = [&](const auto &set) {
      return (set.contains(op.getOperand(0)) && isFixed(op.getOperand(1))) ||
             (op.hasTrait<OpTrait::IsCommutative>() &&
              set.contains(op.getOperand(1)) && isFixed(op.getOperand(0)));
    };
    bool subtractsMax = isa<arith::SubFOp>(op) &&
                        op.getOperand(0) == row.score &&
                        op.getOperand(1) == row.max;
    if (subtractsMax)
      vanishing.insert(op.getResult(0));
    if (isa<arith::SubFOp, arith::AddFOp>(op) && extends(shifted) &&
        (allowsAnyShift || subtractsMax))
      shifted.insert(op.getResult(0));
    if ((isa<math::ExpOp>(op) && shifted.contains(op.getOperand(0)) &&
         fromMax.contains(op.getOperand(0))) ||
        (isa<arith::MulFOp, arith::DivFOp>(op) && extends(proportional)))
      proportional.insert(op.getResult(0));
  }
  proportional.remove_if(
      [&](Value value) { return !vanishing.contains(value); });
  return proportional;
}

/// A result that is rounded to 16 bits hides an error well below its last
/// place.
static IntegerAttr findPrecision(KernelOp kernel,
                                 const SetVector<Value> &proportional) {
  int64_t bits = 0;
  for (Value result : kernel.getYielded()) {
    auto rounding = result.getDefiningOp<arith::TruncFOp>();
    if (!rounding || !proportional.contains(rounding.getIn()) ||
        getByteSize(result.getType()) != 2)
      return nullptr;
    bits = std::max<int64_t>(
        bits, cast<FloatType>(result.getType()).getFPMantissaWidth() + 5);
  }
  return Builder(kernel).getI64IntegerAttr(bits);
}

SmallVector<RowMax> softmax::findRowMaxima(KernelOp kernel,
                                           const AxisAnalysis &analysis) {
  SmallVector<RowMax> maxima;
  std::optional<unsigned> axis = analysis.getRowAxis();
  if (!axis)
    return maxima;
  AxisSet batch = analysis.getBatchAxes(axis);
  auto isFixed = [&](Value value) {
    return batch.contains(analysis.axesOf(value));
  };

  SmallVector<CollectiveOpInterface> collectives =
      analysis.getRowCollectives(*axis);
  for (Operation *op : collectives) {
    RowMax row{op->getOperand(0), op->getResult(0), {}, nullptr};
    auto reduce = dyn_cast<ReduceOp>(op);
    // The exponentials of a score are kept under one base, so by one op.
    auto sharesScore = [&](Operation *other) {
      return other != op && isa<OnlineOp>(other) &&
             other->getOperand(0) == row.score;
    };
    if (!(isa<OnlineOp>(op) ||
          (reduce && reduce.getKind() == ReduceKind::Max)) ||
        !analysis.varies(row.score, *axis) ||
        llvm::any_of(collectives, sharesScore))
      continue;

    SetVector<Value> proportional = findProportional(kernel, row, isFixed);
    for (Value value : proportional)
      if (llvm::any_of(value.getUsers(), [&](Operation *user) {
            return user->getNumResults() != 1 ||
                   !proportional.contains(user->getResult(0));
          }))
        row.proportional.push_back(value);
    // Errors must not cancel in a later difference, so only a plain softmax,
    // with its one sum, may be less precise.
    auto online = dyn_cast<OnlineOp>(op);
    if (online && online.getSums().size() == 1 && collectives.size() == 1 &&
        isFixed(online.getWeights().front()))
      row.bits = findPrecision(kernel, proportional);
    if (online || !row.proportional.empty())
      maxima.push_back(std::move(row));
  }
  return maxima;
}
