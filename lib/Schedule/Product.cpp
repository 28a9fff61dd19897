#include "softmax/Schedule/Product.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::softmax;

/// The one of `axes` that comes last in the first output.
static std::optional<unsigned> findInnermost(KernelOp kernel, AxisSet axes) {
  for (AffineExpr index : llvm::reverse(kernel.getOutputMap(0).getResults()))
    if (auto axis = dyn_cast<AffineDimExpr>(index);
        axis && axes.contains(axis.getPosition()))
      return axis.getPosition();
  return std::nullopt;
}

static void findQueryAxis(Product &product, KernelOp kernel,
                          const AxisAnalysis &analysis) {
  unsigned row = positionOf(product.online.getAxis());
  auto multiply = product.dot.getValue().getDefiningOp<arith::MulFOp>();
  auto hasVector = [&](Value weight) {
    return analysis.varies(weight, product.axes.value);
  };
  if (!multiply || multiply.getType() != product.online.getScore().getType() ||
      llvm::count_if(product.online.getWeights(), hasVector) != 1)
    return;
  Value left = multiply.getLhs(), right = multiply.getRhs();
  if (analysis.varies(left, row))
    std::swap(left, right);
  Value weight = product.online.getWeights()[product.vectorWeight];
  if (analysis.varies(left, row) ||
      analysis.sweepsBefore(weight, product.axes.depth) != 0)
    return;
  product.axes.query =
      findInnermost(kernel, analysis.axesOf(left) - analysis.axesOf(right) -
                                analysis.axesOf(weight));
  product.queryFactor = left;
  product.rowFactor = right;
}

static void findSharing(Product &product, KernelOp kernel) {
  Product::Axes &axes = product.axes;
  SmallVector<AffineExpr> indices;
  for (unsigned input = 0; input < kernel.getInputs().size(); ++input) {
    AxisSet own = AxisSet::of(kernel.getMap(input));
    if (own.contains(positionOf(product.online.getAxis())) &&
        (own.contains(axes.depth) || own.contains(axes.value))) {
      product.sharedInputs.push_back(input);
      llvm::append_range(indices, kernel.getMap(input).getResults());
    }
  }
  // Rows are numbered as the first output has them.
  for (AffineExpr index : llvm::reverse(kernel.getOutputMap(0).getResults())) {
    auto axis = dyn_cast<AffineDimExpr>(index);
    if (!axis || axis.getPosition() == axes.value)
      continue;
    auto uses = llvm::filter_to_vector(indices, [&](AffineExpr use) {
      return use.isFunctionOfDim(axis.getPosition());
    });
    if (uses.empty()) {
      axes.sharing = axes.sharing | AxisSet::of(axis.getPosition());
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

std::optional<Product> Product::find(KernelOp kernel,
                                     const AxisAnalysis &analysis) {
  auto collectives =
      llvm::to_vector(kernel.getBody()->getOps<CollectiveOpInterface>());
  std::optional<unsigned> row = analysis.getRowAxis();
  if (collectives.size() != 2 || !row)
    return std::nullopt;
  Product product;
  product.dot = dyn_cast<ReduceOp>(*collectives[0]);
  product.online = dyn_cast<OnlineOp>(*collectives[1]);
  if (!product.dot || !product.online ||
      product.dot.getKind() != ReduceKind::Add ||
      !isa<FloatType>(product.dot.getType()) ||
      !analysis.varies(product.dot, *row) ||
      !llvm::is_contained(analysis.getRowCollectives(*row), collectives[1]))
    return std::nullopt;

  AxisSet batch = analysis.getBatchAxes(row);
  AxisSet scoreAxes = analysis.axesOf(product.online.getScore()) |
                      analysis.axesOf(product.dot.getResult());
  std::optional<unsigned> value = findInnermost(
      kernel, analysis.axesOf(product.online.getOperation()) - scoreAxes);
  product.axes.depth = positionOf(product.dot.getAxis());
  auto hasOnlyBatchAxes = [&](unsigned output) {
    return AxisSet::of(kernel.getOutputMap(output)) == batch;
  };
  if (!value || batch.contains(product.axes.depth) ||
      !(batch | AxisSet::of(*row))
           .contains(analysis.axesOf(product.dot.getResult())) ||
      !llvm::all_of(llvm::seq<unsigned>(kernel.getOutputs().size()),
                    hasOnlyBatchAxes))
    return std::nullopt;
  product.axes.value = *value;
  for (auto [number, weight] : llvm::enumerate(product.online.getWeights()))
    if (analysis.varies(weight, *value))
      product.vectorWeight = number;
  findQueryAxis(product, kernel, analysis);
  findSharing(product, kernel);
  return product;
}
