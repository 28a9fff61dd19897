#include "softmax/Schedule/Products.h"

#include "softmax/Dialect/Masks.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::softmax;

static bool isFloatSum(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return isa<ContractOp>(op) ||
         (reduce && reduce.getKind() == ReduceKind::Add &&
          isa<FloatType>(reduce.getType()));
}

std::optional<ProductTerm> ProductTerm::match(Value term) {
  Value where;
  if (auto select = term.getDefiningOp<arith::SelectOp>();
      select && matchPattern(select.getFalseValue(), m_AnyZeroFloat()))
    std::tie(where, term) =
        std::pair(select.getCondition(), select.getTrueValue());
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (!product)
    return std::nullopt;
  return {{product.getLhs(), product.getRhs(), where}};
}

std::optional<ProductTerm> ProductTerm::match(Operation *sum) {
  if (auto contract = dyn_cast<ContractOp>(sum))
    return {{contract.getLhs(), contract.getRhs(), contract.getWhere()}};
  return isFloatSum(sum) ? match(sum->getOperand(0)) : std::nullopt;
}

static bool takesReduction(Operation *op) {
  return llvm::any_of(op->getOperands(), waitsForReduction);
}

/// The sums of sums that `value` is, from the outermost.
static SmallVector<ReduceOp> listOuterSums(Value value) {
  SmallVector<ReduceOp> sums;
  for (ReduceOp sum; (sum = value.getDefiningOp<ReduceOp>()) &&
                     isFloatSum(sum) && sum->hasOneUse() && takesReduction(sum);
       value = sum.getValue())
    sums.push_back(sum);
  return sums;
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
    if (own.contains(axes.swept) && !(own & axes.getVectorAxes()).empty()) {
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

namespace {
/// The axes of two values that are multiplied and then summed.
struct FactorAxes {
  AxisSet lhs, rhs;

  bool splits(unsigned axis) const {
    return lhs.contains(axis) != rhs.contains(axis);
  }
  /// Whether one factor has each of the axes.
  bool faces(unsigned axis, unsigned other) const {
    return splits(axis) && splits(other) &&
           lhs.contains(axis) != lhs.contains(other);
  }
};

/// Tries one axis as that of the sweep.
class ProductFinder {
public:
  ProductFinder(KernelOp kernel, const AxisAnalysis &analysis, unsigned swept)
      : kernel(kernel), analysis(analysis) {
    axes.swept = swept;
  }

  std::optional<ProductAxes> find();

private:
  void findScattered(Addition &addition, Value condition);
  bool findAddition(unsigned output);
  bool listSum(ReductionOpInterface op);
  bool listCollectives();
  bool isQueryAxis(unsigned axis, std::optional<unsigned> value) const;
  void chooseQueryAndValue();
  bool coversOutputs();

  KernelOp kernel;
  const AxisAnalysis &analysis;
  ProductAxes axes;
  /// The sums that additions stand for.
  DenseSet<Operation *> added;
  /// Those of the sweep, and those that it needs for each index.
  SmallVector<FactorAxes> outer, inner;
  /// The axes along which something is needed before a term of the sweep.
  AxisSet early;
  bool innerAreProducts = true;
};
} // namespace

void ProductFinder::findScattered(Addition &addition, Value condition) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    findScattered(addition, both.getLhs());
    return findScattered(addition, both.getRhs());
  }
  auto test = condition.getDefiningOp<arith::CmpIOp>();
  if (!test || test.getPredicate() != arith::CmpIPredicate::eq)
    return;
  for (unsigned axis : AxisSet::of(kernel.getOutputMap(addition.output)).list())
    if (test.getLhs() == kernel.getAxis(axis) &&
        analysis.varies(test.getRhs(), axes.swept) &&
        !llvm::is_contained(llvm::make_first_range(addition.scattered), axis))
      addition.scattered.emplace_back(axis, test.getRhs());
}

/// False if the output is neither an addition nor a result of the sweep.
bool ProductFinder::findAddition(unsigned output) {
  Addition addition;
  addition.output = output;
  addition.term = kernel.getYielded()[output];
  SmallVector<ReduceOp> sums = listOuterSums(addition.term);
  for (ReduceOp sum : sums) {
    if (addition.summed.contains(positionOf(sum.getAxis())))
      return false;
    addition.summed = addition.summed | AxisSet::of(positionOf(sum.getAxis()));
    addition.term = sum.getValue();
  }
  if (auto select = addition.term.getDefiningOp<arith::SelectOp>();
      select && addition.summed.contains(axes.swept) &&
      matchPattern(select.getFalseValue(), m_AnyZeroFloat()))
    findScattered(addition, select.getCondition());
  AxisSet written = AxisSet::of(kernel.getOutputMap(output));
  if (addition.scattered.empty() && !written.contains(axes.swept))
    return true;

  for (unsigned axis : llvm::make_first_range(addition.scattered))
    axes.indexed = axes.indexed | AxisSet::of(axis);
  added.insert_range(sums);
  axes.serial = axes.serial | (addition.summed - AxisSet::of(axes.swept));
  axes.additions.push_back(addition);
  return (written & addition.summed).empty() &&
         isa<Float32Type, Float64Type>(addition.term.getType()) &&
         analysis.varies(addition.term, axes.swept) &&
         analysis.sweepsBefore(addition.term, axes.swept) == 0;
}

Value softmax::getWidenedHalf(Value value) {
  auto widening = value.getDefiningOp<arith::ExtFOp>();
  return widening && isa<Float16Type, BFloat16Type>(widening.getIn().getType())
             ? widening.getIn()
             : Value();
}

Value softmax::getWidenedBF16(Value value) {
  Value half = getWidenedHalf(value);
  return half && half.getType().isBF16() ? half : Value();
}

/// False unless `op` belongs to the one sweep, or is a sum inside it.
bool ProductFinder::listSum(ReductionOpInterface op) {
  unsigned axis = positionOf(op.getAxis());
  Value result = op->getResult(0);
  bool isInner = axis != axes.swept;
  std::optional<ProductTerm> term = ProductTerm::match(op);
  if (term)
    (isInner ? inner : outer)
        .push_back({analysis.axesOf(term->lhs), analysis.axesOf(term->rhs)});
  if (isInner || !term)
    early = early | analysis.axesOf(result);
  if (auto online = dyn_cast<OnlineOp>(*op))
    for (Value weight : online.getWeights())
      outer.push_back(
          {analysis.axesOf(online.getScore()), analysis.axesOf(weight)});
  if (!isInner)
    return analysis.sweepsBefore(result, axis) == 1;

  axes.depths = axes.depths | AxisSet::of(axis);
  innerAreProducts &= term.has_value();
  axes.multipliesDoubles |= result.getType().isF64();
  axes.multipliesBF16 |=
      term && getWidenedBF16(term->lhs) && getWidenedBF16(term->rhs);
  return isFloatSum(op) && analysis.varies(result, axes.swept) &&
         !takesReduction(op);
}

bool ProductFinder::listCollectives() {
  for (auto op : kernel.getBody()->getOps<CollectiveOpInterface>()) {
    if (isa<PickOp>(*op) && !takesReduction(op)) {
      axes.indexed = axes.indexed | AxisSet::of(positionOf(op.getAxis()));
      continue;
    }
    auto reduction = dyn_cast<ReductionOpInterface>(*op);
    if (!added.contains(op) && !(reduction && listSum(reduction)))
      return false;
  }
  return true;
}

bool ProductFinder::isQueryAxis(unsigned axis,
                                std::optional<unsigned> value) const {
  return innerAreProducts && !axes.depths.contains(axis) &&
         (value || !inner.empty()) &&
         llvm::all_of(inner,
                      [&](const FactorAxes &factors) {
                        return factors.faces(axis, axes.swept);
                      }) &&
         llvm::all_of(outer, [&](const FactorAxes &factors) {
           return !value || factors.faces(axis, *value) ||
                  !(factors.lhs | factors.rhs).contains(*value);
         });
}

void ProductFinder::chooseQueryAndValue() {
  SmallVector<unsigned> order;
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output) {
    AffineMap map = kernel.getOutputMap(output);
    if (!axes.batch.contains(AxisSet::of(map)))
      order = listFromInnermost(map);
    axes.batch = axes.batch | AxisSet::of(map);
  }
  AxisSet apart = axes.indexed | AxisSet::of(axes.swept);
  axes.batch = (axes.batch | axes.serial) - apart;
  llvm::append_range(order, llvm::reverse(axes.batch.list()));
  llvm::erase_if(order, [&](unsigned axis) { return apart.contains(axis); });

  auto values = llvm::filter_to_vector(order, [&](unsigned axis) {
    return !early.contains(axis) &&
           llvm::any_of(outer, [&](const FactorAxes &factors) {
             return factors.splits(axis);
           });
  });
  SmallVector<std::optional<unsigned>> choices(values.begin(), values.end());
  if (choices.empty())
    choices.emplace_back();
  axes.value = choices.front();
  // Lanes go to the innermost axis that can have them.
  for (unsigned query : order)
    for (std::optional<unsigned> value : choices)
      if (!axes.query && isQueryAxis(query, value))
        std::tie(axes.query, axes.value) = std::pair(query, value);
  axes.writtenDepths = axes.batch & axes.depths;
  if (axes.value)
    axes.writtenDepths = axes.writtenDepths - AxisSet::of(*axes.value);
  axes.batch = axes.batch - axes.writtenDepths;
}

/// Whether each value has a place among the axes that were found.
bool ProductFinder::coversOutputs() {
  AxisSet vectors = axes.getVectorAxes();
  AxisSet known = axes.batch | vectors | AxisSet::of(axes.swept);
  auto fits = [&](AxisSet own) {
    return known.contains(own) && (own & vectors).list().size() <= 1;
  };
  SmallVector<AxisSet> spans;
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output)
    spans.push_back(AxisSet::of(kernel.getOutputMap(output)));
  for (const Addition &addition : axes.additions) {
    AxisSet &span = spans[addition.output];
    span = span | addition.summed;
    for (auto [axis, index] : addition.scattered) {
      span = span - AxisSet::of(axis);
      if (!(known - vectors).contains(analysis.axesOf(index)))
        return false;
    }
  }
  return (known & axes.indexed).empty() && (axes.serial & vectors).empty() &&
         (axes.depths & early).empty() &&
         llvm::all_of(spans,
                      [&](AxisSet span) {
                        return fits(span) &&
                               (span | vectors).contains(axes.batch);
                      }) &&
         llvm::all_of(kernel.getBody()->getOps<ReductionOpInterface>(),
                      [&](Operation *op) {
                        return added.contains(op) || fits(analysis.axesOf(op));
                      });
}

std::optional<ProductAxes> ProductFinder::find() {
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output)
    if (!findAddition(output))
      return std::nullopt;
  if (!listCollectives())
    return std::nullopt;
  chooseQueryAndValue();
  if (!(axes.query || axes.hasVectorRows()) ||
      (axes.depths.empty() && !axes.additions.empty()) || !coversOutputs())
    return std::nullopt;
  findSharing(axes, kernel);
  axes.matrices = findMatrixAxes(kernel, analysis, axes);
  axes.savesMax = llvm::any_of(kernel.getYielded(), [](Value value) {
    auto online = value.getDefiningOp<OnlineOp>();
    return online && online.getMax() == value;
  });
  axes.mayHaveMask = llvm::any_of(*kernel.getBody(), [&](Operation &op) {
    return isa<arith::SelectOp, arith::AddFOp, arith::AndIOp>(op) &&
           llvm::any_of(op.getOperands(), [&](Value operand) {
             return analysis.varies(operand, axes.swept) &&
                    !waitsForReduction(operand);
           });
  });
  return axes;
}

/// The likeliest first.
static SetVector<unsigned> listSweptAxes(KernelOp kernel) {
  SmallVector<unsigned> summed;
  for (Value value : kernel.getYielded())
    if (SmallVector<ReduceOp> sums = listOuterSums(value); !sums.empty())
      summed.push_back(positionOf(sums.back().getAxis()));
  // Lanes will lie along the sweep, so a mask or a bias should too.
  SetVector<unsigned> axes;
  for (unsigned input = 0; input < kernel.getInputs().size(); ++input) {
    SmallVector<unsigned> own = listFromInnermost(kernel.getMap(input));
    if (own.size() > 1 && llvm::is_contained(summed, own[0]) &&
        llvm::is_contained(summed, own[1]))
      axes.insert(own[0]);
  }
  axes.insert_range(summed);
  auto reductions =
      llvm::to_vector(kernel.getBody()->getOps<ReductionOpInterface>());
  if (!reductions.empty())
    axes.insert(positionOf(reductions.back().getAxis()));
  SmallVector<unsigned> written = listFromInnermost(kernel.getOutputMap(0));
  if (reductions.size() > 1 && !written.empty())
    axes.insert(written.front());
  return axes;
}

std::optional<ProductAxes> ProductAxes::find(KernelOp kernel,
                                             const AxisAnalysis &analysis) {
  for (unsigned swept : listSweptAxes(kernel))
    if (auto axes = ProductFinder(kernel, analysis, swept).find())
      return axes;
  return std::nullopt;
}
