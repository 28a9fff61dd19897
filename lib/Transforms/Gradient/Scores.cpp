#include "Scores.h"

#include "softmax/Schedule/Products.h"

using namespace mlir;
using namespace mlir::softmax;

Scores::Scores(KernelOp kernel) {
  AxisAnalysis analysis(kernel);
  for (auto op : kernel.getBody()->getOps<ReductionOpInterface>()) {
    if (llvm::is_contained(kernel.getYielded(), op->getResult(0)))
      continue;
    AxisSet all = results.emplace_back(analysis.axesOf(op->getResult(0)));
    std::optional<ProductTerm> term = ProductTerm::match(op);
    if (!term || !term->isMatrixProduct(analysis))
      continue;
    AxisSet lhs = analysis.axesOf(term->lhs), rhs = analysis.axesOf(term->rhs);
    sides = sides | matrices.emplace_back(all - (lhs & rhs));
    axes = axes | all;
  }
}

static bool containsAny(AxisSet axes, ArrayRef<AxisSet> sets) {
  return llvm::any_of(sets, [&](AxisSet set) { return axes.contains(set); });
}

bool Scores::areSpannedBy(AxisSet others) const {
  return containsAny(others, results) || isMatrix(others);
}

bool Scores::isMatrix(AxisSet others) const {
  return containsAny(others, matrices);
}
