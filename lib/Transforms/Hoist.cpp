// Moves a reduction that a kernel would repeat into a kernel of its own:
//
//   y[i, j] = f(x[i, j], reduce x[:, j])   =>   r[j] = reduce x[:, j]
//                                               y[i, j] = f(x[i, j], r[j])
//
// On a CPU so does costly work that each row starts with. Inside the kernel it
// is scalar code that the row must wait for, and outside it fills vectors.

#include "KernelRewriter.h"
#include "Regroup.h"
#include "Separate.h"
#include "softmax/Schedule/Products.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_HOISTPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// Whether the result is spread back along its axis and swept along another.
static bool alternates(CollectiveOpInterface op, const AxisAnalysis &analysis) {
  SetVector<Operation *> users;
  getForwardSlice(op, &users);
  return llvm::any_of(users, [&](Operation *user) {
    auto sweep = dyn_cast<CollectiveOpInterface>(user);
    return sweep && sweep.needsSweep() &&
           analysis.axesOf(user).contains(positionOf(op.getAxis()));
  });
}

static CollectiveOpInterface findRepeated(KernelOp kernel) {
  AxisAnalysis analysis(kernel);
  std::optional<unsigned> row = analysis.getRowAxis();
  if (!row)
    return nullptr;
  SmallVector<CollectiveOpInterface> onRows = analysis.getRowCollectives(*row);
  for (auto op : kernel.getBody()->getOps<CollectiveOpInterface>()) {
    AxisSet axes = analysis.axesOf(op.getOperation());
    bool isSmall =
        llvm::any_of(llvm::seq(kernel.getNumBuffers()), [&](unsigned buffer) {
          return AxisSet::of(kernel.getMap(buffer))
              .contains(axes | AxisSet::of(positionOf(op.getAxis())));
        });
    bool servesManyRows = !llvm::is_contained(onRows, op) &&
                          !axes.contains(analysis.getBatchAxes(row));
    if (op.needsSweep() && isSmall &&
        (servesManyRows || alternates(op, analysis)))
      return op;
  }
  return nullptr;
}

/// A reduction that a later one would repeat for each of its columns, as no
/// tiles serve the two together. With `isProduct`, only a matrix product.
static CollectiveOpInterface findRepeatedByColumns(KernelOp kernel,
                                                   bool isProduct) {
  AxisAnalysis analysis(kernel);
  if (ProductAxes::find(kernel, analysis))
    return nullptr;
  for (auto op : kernel.getBody()->getOps<ReductionOpInterface>()) {
    std::optional<ProductTerm> term = ProductTerm::match(op);
    if (isProduct && !(term && term->isMatrixProduct(analysis)))
      continue;
    AxisSet axes = analysis.axesOf(op.getOperation());
    SetVector<Operation *> users;
    getForwardSlice(op, &users);
    if (llvm::any_of(users, [&](Operation *user) {
          return isa<ReductionOpInterface>(user) &&
                 !axes.contains(analysis.axesOf(user));
        }))
      return cast<CollectiveOpInterface>(*op);
  }
  return nullptr;
}

/// The costly values that a row needs before its first sweep.
static SmallVector<Value> findRowStarts(KernelOp kernel) {
  // With fewer functions and divisions, the second kernel costs more.
  constexpr size_t kLeastCostly = 3;
  AxisAnalysis analysis(kernel);
  std::optional<unsigned> row = analysis.getRowAxis();
  AxisSet batch = analysis.getBatchAxes(row);
  SmallVector<Value> starts;
  SetVector<Operation *> costly;
  for (Operation &op : kernel.getBody()->without_terminator()) {
    Value value = op.getResult(0);
    if (!row || batch.empty() || !(analysis.axesOf(value) == batch) ||
        llvm::none_of(value.getUsers(), [&](Operation *user) {
          return analysis.axesOf(user).contains(*row);
        }))
      continue;
    SetVector<Operation *> slice = getSliceInBlock(&op);
    auto own = llvm::filter_to_vector(slice, [](Operation *each) {
      return isa<math::MathDialect>(each->getDialect()) ||
             isa<arith::DivFOp>(each);
    });
    if (own.empty() ||
        llvm::any_of(
            slice,
            llvm::IsaPred<ReductionOpInterface, TopKOp, ThresholdOp, SearchOp>))
      continue;
    starts.push_back(value);
    costly.insert_range(own);
  }
  return costly.size() >= kLeastCostly ? starts : SmallVector<Value>();
}

/// Gives what is left of `kernel`, or null if that would be over its limits.
static KernelOp hoist(KernelOp kernel, ValueRange values) {
  AxisAnalysis analysis(kernel);
  OpBuilder builder(kernel);
  KernelCopy early(kernel);
  for (Value result : values)
    early.writeNew(builder, result, analysis.axesOf(result));
  OwningOpRef<KernelOp> producer = early.draft.finish(builder);
  if (!producer)
    return nullptr;

  KernelCopy late(kernel);
  for (auto [result, stored] : llvm::zip(values, producer->getResults())) {
    Value read =
        late.draft.read(stored, late.getIndices(analysis.axesOf(result)));
    late.values.lookup(result).replaceAllUsesWith(read);
    late.values.map(result, read);
  }
  late.writeOutputs();
  KernelOp rest = late.draft.finish(builder);
  if (!rest)
    return nullptr;
  producer.release()->setAttr(kHoistedAttribute, builder.getUnitAttr());
  kernel->replaceAllUsesWith(rest);
  kernel.erase();
  return rest;
}

static KernelOp hoistRepeated(KernelOp kernel) {
  while (CollectiveOpInterface op = kernel ? findRepeated(kernel) : nullptr)
    kernel = hoist(kernel, op->getResults());
  return kernel;
}

namespace {
struct Hoist : softmax::impl::HoistPassBase<Hoist> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk([&](KernelOp kernel) {
      if (!kernel.hasPureTensorSemantics() || kernel.getSchedule())
        return;
      if (factors)
        regroupFactors(kernel);
      separateOutputs(kernel, additions);
    });
    getOperation()->walk([&](KernelOp kernel) {
      if (!kernel.hasPureTensorSemantics() || kernel.getSchedule())
        return;
      kernel = hoistRepeated(kernel);
      // Once its scores are stored, so are their sums, which leaves a product.
      for (bool isFirst = true; scores && kernel; isFirst = false) {
        CollectiveOpInterface op = findRepeatedByColumns(kernel, isFirst);
        if (!op)
          break;
        kernel = hoist(kernel, op->getResults());
      }
      kernel = hoistRepeated(kernel);
      if (!kernel || !rowStarts)
        return;
      if (SmallVector<Value> starts = findRowStarts(kernel); !starts.empty())
        hoist(kernel, starts);
    });
  }
};
} // namespace
