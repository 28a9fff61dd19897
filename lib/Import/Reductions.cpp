#include "Reductions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::softmax;

static std::optional<ReduceKind> getKind(Operation *combiner) {
  using namespace arith;
  if (isa<AddFOp, AddIOp>(combiner))
    return ReduceKind::Add;
  if (isa<MaximumFOp, MaxNumFOp, MaxSIOp>(combiner))
    return ReduceKind::Max;
  if (isa<MinimumFOp, MinNumFOp, MinSIOp>(combiner))
    return ReduceKind::Min;
  if (isa<AndIOp>(combiner))
    return ReduceKind::And;
  if (isa<OrIOp>(combiner))
    return ReduceKind::Or;
  return std::nullopt;
}

static std::optional<Accumulation> matchCombiner(linalg::LinalgOp op,
                                                 unsigned output) {
  Value running = op.getRegionOutputArgs()[output];
  Operation *combiner =
      op.getBlock()->getTerminator()->getOperand(output).getDefiningOp();
  std::optional<ReduceKind> kind = combiner ? getKind(combiner) : std::nullopt;
  if (!kind || llvm::count(combiner->getOperands(), running) != 1)
    return std::nullopt;
  Value term = combiner->getOperand(combiner->getOperand(0) == running ? 1 : 0);
  return Accumulation{combiner, term, *kind, output};
}

/// `select(term > max, index, running)`, beside an output that takes the max.
static std::optional<Accumulation> matchArgMax(linalg::LinalgOp op,
                                               unsigned output) {
  auto select = op.getBlock()
                    ->getTerminator()
                    ->getOperand(output)
                    .getDefiningOp<arith::SelectOp>();
  if (!select || op.getNumReductionLoops() != 1 ||
      select.getFalseValue() != op.getRegionOutputArgs()[output])
    return std::nullopt;
  auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
  auto cast = select.getTrueValue().getDefiningOp<arith::IndexCastOp>();
  auto index = (cast ? cast.getIn() : select.getTrueValue())
                   .getDefiningOp<linalg::IndexOp>();
  if (!test || test.getPredicate() != arith::CmpFPredicate::OGT || !index ||
      op.getIteratorTypesArray()[index.getDim()] !=
          utils::IteratorType::reduction)
    return std::nullopt;
  for (auto [other, running] : llvm::enumerate(op.getRegionOutputArgs())) {
    std::optional<Accumulation> max = matchCombiner(op, other);
    if (max && isa<arith::MaximumFOp>(max->combiner) &&
        test.getLhs() == max->term && test.getRhs() == running) {
      max->kind = ReduceKind::ArgMax;
      return max;
    }
  }
  return std::nullopt;
}

std::optional<Accumulation> softmax::matchAccumulation(linalg::LinalgOp op,
                                                       unsigned output) {
  std::optional<Accumulation> plain = matchCombiner(op, output);
  return plain ? plain : matchArgMax(op, output);
}

static Value reduce(ReduceKind kind, Value value, ArrayRef<Value> axes,
                    ImplicitLocOpBuilder &builder) {
  for (Value axis : llvm::reverse(axes))
    value = ReduceOp::create(builder, kind, value, axis);
  return value;
}

static Value isNaN(Value value, ImplicitLocOpBuilder &builder) {
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, value,
                               value);
}

/// `maxnumf` and `minnumf` pass over NaNs. That is written as the ordinary
/// reduction and a correction, so that the rules find the max of the scores.
static Value reduceNumbers(ReduceKind kind, Value term, ArrayRef<Value> axes,
                           ImplicitLocOpBuilder &builder) {
  Value identity = arith::ConstantOp::create(
      builder,
      builder.getFloatAttr(term.getType(),
                           kind == ReduceKind::Max ? -INFINITY : INFINITY));
  Value ofAll = reduce(kind, term, axes, builder);
  Value ofNumbers = reduce(
      kind,
      arith::SelectOp::create(builder, isNaN(term, builder), identity, term),
      axes, builder);
  Value hasNumber = reduce(
      ReduceKind::Or,
      arith::CmpFOp::create(builder, arith::CmpFPredicate::ORD, term, term),
      axes, builder);
  return arith::SelectOp::create(
      builder, isNaN(ofAll, builder),
      arith::SelectOp::create(builder, hasNumber, ofNumbers, ofAll), ofAll);
}

/// Whether combining with `start` changes nothing but the sign of a zero.
static bool isIdentity(const Accumulation &accumulation, Value start) {
  if (isa<arith::MaxNumFOp, arith::MinNumFOp>(accumulation.combiner))
    return matchPattern(start, m_NaNFloat());
  return accumulation.kind == ReduceKind::Add &&
         matchPattern(start, m_AnyZeroFloat());
}

Value softmax::buildReduction(const Accumulation &accumulation, Value start,
                              Value term, ArrayRef<Value> axes,
                              ImplicitLocOpBuilder &builder) {
  Value total = isa<arith::MaxNumFOp, arith::MinNumFOp>(accumulation.combiner)
                    ? reduceNumbers(accumulation.kind, term, axes, builder)
                    : reduce(accumulation.kind, term, axes, builder);
  if (isIdentity(accumulation, start))
    return total;
  Operation *combined = builder.clone(*accumulation.combiner);
  combined->setOperands({total, start});
  return combined->getResult(0);
}

Value softmax::buildArgMax(Value start, Value startOfMax, Value term,
                           ArrayRef<Value> axes,
                           ImplicitLocOpBuilder &builder) {
  Value index = axes.empty() ? arith::ConstantIndexOp::create(builder, 0)
                             : reduce(ReduceKind::ArgMax, term, axes, builder);
  Value exceeds = arith::CmpFOp::create(
      builder, arith::CmpFPredicate::UGT,
      reduce(ReduceKind::Max, term, axes, builder), startOfMax);
  return arith::SelectOp::create(
      builder, exceeds,
      getValueOrCreateCastToIndexLike(builder, builder.getLoc(),
                                      start.getType(), index),
      start);
}
