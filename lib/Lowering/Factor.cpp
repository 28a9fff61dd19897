// If v is proportional to exp(s), then for any base
//
//   v(s) = exp(s - base) * v(base).
//
// The sweep that sums has already computed the first factor, under each block's
// max, and the second is the same for a whole block.

#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Schedule/RowMaxima.h"

#include <cmath>

namespace mlir::softmax {
#define GEN_PASS_DEF_FACTORPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static void factor(const RowMax &row, const AxisAnalysis &analysis,
                   unsigned rowAxis) {
  Operation *collective = row.max.getDefiningOp();
  if (row.bits)
    collective->setAttr(OnlineOp::kBits, row.bits);
  CodeBuilder b(collective);
  b.setInsertionPointAfter(collective);
  auto split = SplitExpOp::create(b, row.score, row.max, row.bits);
  // Under a max of +inf a finite score's exponential is 0, and the factor must
  // be that of a finite score too, not NaN.
  Type type = row.score.getType();
  Value base = b.select(b.equal(split.getBase(), b.real(INFINITY, type)),
                        b.real(0, type), split.getBase());

  auto leadsToScore = [&](Value value) {
    return value != row.score && analysis.varies(value, rowAxis);
  };
  SmallVector<std::pair<Value, Value>> products;
  for (Value value : row.proportional) {
    b.setInsertionPointAfterValue(value);
    IRMapping atBase;
    atBase.map(row.score, base);
    for (Operation *op : findSlice(value.getDefiningOp(), leadsToScore))
      b.clone(*op, atBase);
    products.emplace_back(value, b.mul(split.getExp(), atBase.lookup(value)));
  }
  for (auto [value, product] : products)
    value.replaceAllUsesWith(product);
}

static LogicalResult factor(KernelOp kernel) {
  if (getSchedule(kernel.getScheduleAttr()[0]).depth != 0)
    return success();
  // A later row's score may be a value that an earlier one replaces.
  AxisAnalysis analysis(kernel);
  SmallVector<RowMax> maxima = findRowMaxima(kernel, analysis);
  for (const RowMax &row : llvm::reverse(maxima))
    if (!row.proportional.empty())
      factor(row, analysis, *analysis.getRowAxis());
  return success();
}

namespace {
struct FactorPass : softmax::impl::FactorPassBase<FactorPass> {
  void runOnOperation() override {
    if (failed(forEachDispatched(
            getOperation(), [](KernelOp kernel) { return factor(kernel); })))
      signalPassFailure();
  }
};
} // namespace
