// Whether a kernel's products suit tensor cores.

#include "softmax/Schedule/Products.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class MatrixFinder {
public:
  MatrixFinder(KernelOp kernel, const AxisAnalysis &analysis,
               const ProductAxes &axes)
      : kernel(kernel), analysis(analysis), axes(axes),
        vectors(axes.getVectorAxes()) {}

  std::optional<MatrixAxes> find();

private:
  /// Whether `value` has both kinds of axis that a tile has columns for.
  bool isRightFactor(Value value) const {
    return analysis.varies(value, axes.swept) &&
           !(analysis.axesOf(value) & vectors).empty();
  }
  bool addProduct(Value lhs, Value rhs, bool isInner);
  bool add(ReductionOpInterface op);
  void findGroup();

  KernelOp kernel;
  const AxisAnalysis &analysis;
  const ProductAxes &axes;
  AxisSet vectors;
  SetVector<Value> rightFactors;
  MatrixAxes found;
};
} // namespace

bool MatrixFinder::addProduct(Value lhs, Value rhs, bool isInner) {
  if (isRightFactor(lhs))
    std::swap(lhs, rhs);
  Value half = getWidenedHalf(rhs), left = getWidenedHalf(lhs);
  if (!half || !isRightFactor(rhs) || isRightFactor(lhs) ||
      analysis.varies(rhs, *axes.query) || !analysis.varies(lhs, *axes.query) ||
      (analysis.axesOf(rhs) & vectors).list().size() != 1)
    return false;
  rightFactors.insert(half);
  found.innerSums += isInner;
  // Two halves keep too few bits for a score, and cannot hold an infinity. They
  // serve for what has come through an exponential.
  bool mayBeSplit = !isInner && (!kernel.getOps<OnlineOp>().empty() ||
                                 !kernel.getOps<math::ExpOp>().empty());
  return (mayBeSplit || (left && left.getType() == half.getType())) &&
         (isInner || (analysis.axesOf(lhs) & vectors).empty());
}

bool MatrixFinder::add(ReductionOpInterface op) {
  bool isInner = positionOf(op.getAxis()) != axes.swept;
  auto hasVectors = [&](Value value) {
    return !(analysis.axesOf(value) & vectors).empty();
  };
  if (auto online = dyn_cast<OnlineOp>(*op))
    return !hasVectors(online.getScore()) &&
           llvm::all_of(online.getWeights(), [&](Value weight) {
             return !hasVectors(weight) ||
                    addProduct(online.getScore(), weight, isInner);
           });
  if (isa<MomentsOp>(*op))
    return false;
  if (llvm::none_of(op->getOperands(), hasVectors))
    return true;
  std::optional<ProductTerm> term = ProductTerm::match(op);
  return term && !(term->where && (isInner || hasVectors(term->where))) &&
         addProduct(term->lhs, term->rhs, isInner);
}

void MatrixFinder::findGroup() {
  if (!llvm::all_of(rightFactors, llvm::IsaPred<BlockArgument>))
    return;
  for (unsigned axis : axes.batch.list()) {
    if (axis == axes.query || axis == axes.value)
      continue;
    SetVector<Value> divisors;
    std::optional<unsigned> divisor;
    for (unsigned input : axes.sharedInputs)
      for (AffineExpr index : kernel.getMap(input).getResults()) {
        if (!index.isFunctionOfDim(axis))
          continue;
        auto division = dyn_cast<AffineBinaryOpExpr>(index);
        if (division)
          divisor = cast<AffineSymbolExpr>(division.getRHS()).getPosition();
        divisors.insert(division ? kernel.getDivisors()[*divisor] : Value());
      }
    if (divisors.size() <= 1 && !divisors.contains(nullptr) && !found.divisor)
      std::tie(found.group, found.divisor) = std::pair(axis, divisor);
  }
}

std::optional<MatrixAxes> MatrixFinder::find() {
  if (!axes.query || !axes.additions.empty() || !axes.writtenDepths.empty())
    return std::nullopt;
  for (Operation &op : *kernel.getBody()) {
    auto reduction = dyn_cast<ReductionOpInterface>(op);
    if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<Float64Type>) ||
        (reduction && !add(reduction)))
      return std::nullopt;
    // Elsewhere a factor of f16 has a scale for each block.
    if (auto rounds = op.getAttrOfType<TypeAttr>(OnlineOp::kRounds);
        rounds && (isa<OnlineOp>(op) || rounds.getValue().isBF16()))
      found.mostChained = countChainedTerms(rounds.getValue());
  }
  found.rightFactors = static_cast<int64_t>(rightFactors.size());
  findGroup();
  return found;
}

std::optional<MatrixAxes> softmax::findMatrixAxes(KernelOp kernel,
                                                  const AxisAnalysis &analysis,
                                                  const ProductAxes &axes) {
  return MatrixFinder(kernel, analysis, axes).find();
}
