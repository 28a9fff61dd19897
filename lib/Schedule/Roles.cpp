#include "softmax/Schedule/Roles.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::softmax;

static bool isFloatSum(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return isa<ContractOp>(op) ||
         (reduce && reduce.getKind() == ReduceKind::Add &&
          isa<FloatType>(reduce.getType()));
}

std::optional<std::pair<Value, Value>> softmax::getFactors(Operation *op) {
  if (!isFloatSum(op))
    return std::nullopt;
  if (!isa<ContractOp>(op))
    op = op->getOperand(0).getDefiningOp<arith::MulFOp>();
  if (!op)
    return std::nullopt;
  return {{op->getOperand(0), op->getOperand(1)}};
}

namespace {
/// The axes of two values that are multiplied and then summed.
struct Term {
  AxisSet lhs, rhs;

  bool splits(unsigned axis) const {
    return lhs.contains(axis) != rhs.contains(axis);
  }
};

/// A kernel's collectives, seen from the axis of the last.
struct Sums {
  /// Those of the sweep, and those that it needs for each index.
  SmallVector<Term> outer, inner;
  /// The axes along which something is needed before a term of the sweep.
  AxisSet early;
  std::optional<unsigned> depth;
  bool innerAreProducts = true;
};
} // namespace

/// Nothing unless there is one sweep, over sums along at most one other axis.
static std::optional<Sums> listSums(KernelOp kernel, unsigned swept,
                                    const AxisAnalysis &analysis) {
  Sums sums;
  for (auto collective : kernel.getBody()->getOps<CollectiveOpInterface>()) {
    Operation *op = collective;
    unsigned axis = positionOf(collective.getAxis());
    Value result = op->getResult(0);
    if (!isa<ReductionOpInterface>(op) ||
        analysis.sweepsBefore(result, axis) != 1)
      return std::nullopt;
    if (auto factors = getFactors(op))
      (axis == swept ? sums.outer : sums.inner)
          .push_back({analysis.axesOf(factors->first),
                      analysis.axesOf(factors->second)});
    if (axis != swept) {
      if (!isFloatSum(op) || !analysis.varies(result, swept) ||
          sums.depth.value_or(axis) != axis)
        return std::nullopt;
      sums.depth = axis;
      sums.innerAreProducts &= getFactors(op).has_value();
    }
    if (axis != swept || !getFactors(op))
      sums.early = sums.early | analysis.axesOf(result);
    if (auto online = dyn_cast<OnlineOp>(op))
      for (Value weight : online.getWeights())
        sums.outer.push_back(
            {analysis.axesOf(online.getScore()), analysis.axesOf(weight)});
  }
  return sums;
}

static bool isValueAxis(const Sums &sums, unsigned axis) {
  auto isSplit = [&](const Term &term) { return term.splits(axis); };
  return !sums.early.contains(axis) && llvm::any_of(sums.outer, isSplit);
}

static bool isQueryAxis(const Sums &sums, unsigned axis, unsigned value,
                        unsigned swept) {
  auto faces = [&](const Term &term, unsigned other) {
    return term.splits(axis) && term.splits(other) &&
           term.lhs.contains(axis) != term.lhs.contains(other);
  };
  return sums.innerAreProducts &&
         llvm::all_of(sums.inner,
                      [&](const Term &term) { return faces(term, swept); }) &&
         llvm::all_of(sums.outer, [&](const Term &term) {
           return faces(term, value) || !(term.lhs | term.rhs).contains(value);
         });
}

/// The axes of an output from the innermost, which is how rows are numbered.
static SmallVector<unsigned> listFromInnermost(AffineMap map) {
  SmallVector<unsigned> axes;
  for (AffineExpr index : llvm::reverse(map.getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index))
      axes.push_back(axis.getPosition());
  return axes;
}

static void findSharing(ProductAxes &axes, KernelOp kernel) {
  SmallVector<AffineExpr> indices;
  for (unsigned input = 0; input < kernel.getInputs().size(); ++input) {
    AxisSet own = AxisSet::of(kernel.getMap(input));
    if (own.contains(axes.swept) &&
        (own.contains(axes.value) ||
         (axes.depth && own.contains(*axes.depth)))) {
      axes.sharedInputs.push_back(input);
      llvm::append_range(indices, kernel.getMap(input).getResults());
    }
  }
  for (unsigned axis : listFromInnermost(kernel.getOutputMap(0))) {
    if (axis == axes.value)
      continue;
    auto uses = llvm::filter_to_vector(
        indices, [&](AffineExpr use) { return use.isFunctionOfDim(axis); });
    if (uses.empty()) {
      axes.sharing = axes.sharing | AxisSet::of(axis);
      continue;
    }
    if (!llvm::all_of(uses, llvm::IsaPred<AffineBinaryOpExpr>))
      return;
    auto getSymbol = [](AffineExpr use) {
      return cast<AffineSymbolExpr>(cast<AffineBinaryOpExpr>(use).getRHS())
          .getPosition();
    };
    auto getDivisor = [&](AffineExpr use) {
      return kernel.getDivisors()[getSymbol(use)];
    };
    if (llvm::all_equal(llvm::map_to_vector(uses, getDivisor)))
      axes.groupDivisor = getSymbol(uses.front());
    return;
  }
}

std::optional<ProductAxes> ProductAxes::find(KernelOp kernel,
                                             const AxisAnalysis &analysis) {
  auto collectives =
      llvm::to_vector(kernel.getBody()->getOps<CollectiveOpInterface>());
  if (collectives.empty())
    return std::nullopt;
  ProductAxes axes;
  axes.swept = positionOf(collectives.back().getAxis());
  std::optional<Sums> sums = listSums(kernel, axes.swept, analysis);
  if (!sums)
    return std::nullopt;
  axes.depth = sums->depth;

  SmallVector<unsigned> order;
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output) {
    AffineMap map = kernel.getOutputMap(output);
    if (!axes.batch.contains(AxisSet::of(map)))
      order = listFromInnermost(map);
    axes.batch = axes.batch | AxisSet::of(map);
  }
  auto values = llvm::filter_to_vector(
      order, [&](unsigned axis) { return isValueAxis(*sums, axis); });
  if (values.empty() || axes.batch.contains(axes.swept) ||
      (axes.depth && axes.batch.contains(*axes.depth)))
    return std::nullopt;
  axes.value = values.front();
  // Lanes go to the innermost axis that can have them.
  for (unsigned query : order)
    for (unsigned value : values)
      if (!axes.query && isQueryAxis(*sums, query, value, axes.swept))
        std::tie(axes.query, axes.value) = std::pair(query, value);

  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output)
    if (!(AxisSet::of(kernel.getOutputMap(output)) | AxisSet::of(axes.value))
             .contains(axes.batch))
      return std::nullopt;
  AxisSet rowAxes = axes.batch | AxisSet::of(axes.swept);
  if ((!axes.depth && !axes.query) ||
      !llvm::all_of(collectives, [&](Operation *op) {
        return rowAxes.contains(analysis.axesOf(op));
      }))
    return std::nullopt;
  findSharing(axes, kernel);
  return axes;
}

Roles::Roles(KernelOp kernel, const AxisAnalysis &analysis,
             const Schedule &schedule) {
  if (schedule.depth != 0)
    product = ProductAxes::find(kernel, analysis);
  if (!product) {
    rowAxis = analysis.getRowAxis();
    batchAxes = analysis.getBatchAxes(rowAxis);
    if (rowAxis)
      rowCollectives = analysis.getRowCollectives(*rowAxis);
    return;
  }
  rowAxis = product->swept;
  batchAxes = product->batch;
  tilesProducts = schedule.across == product->query;
  for (auto collective : kernel.getBody()->getOps<CollectiveOpInterface>())
    if (positionOf(collective.getAxis()) == rowAxis)
      rowCollectives.push_back(collective);
}
