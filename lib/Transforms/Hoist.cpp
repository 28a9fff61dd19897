// Moves a reduction that a kernel would repeat into a kernel of its own:
//
//   y[i, j] = f(x[i, j], reduce x[:, j])   =>   r[j] = reduce x[:, j]
//                                               y[i, j] = f(x[i, j], r[j])

#include "softmax/Dialect/AxisAnalysis.h"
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

/// Gives what is left of `kernel`, or null if that would be over its limits.
static KernelOp hoist(KernelOp kernel, CollectiveOpInterface op) {
  AxisAnalysis analysis(kernel);
  OpBuilder builder(kernel);
  KernelCopy early(kernel);
  for (Value result : op->getResults())
    early.writeNew(builder, result, analysis.axesOf(result));
  OwningOpRef<KernelOp> producer = early.draft.finish(builder);
  if (!producer)
    return nullptr;

  KernelCopy late(kernel);
  for (auto [result, stored] :
       llvm::zip(op->getResults(), producer->getResults())) {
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

namespace {
struct Hoist : softmax::impl::HoistPassBase<Hoist> {
  void runOnOperation() override {
    getOperation()->walk([](KernelOp kernel) {
      if (!kernel.hasPureTensorSemantics() || kernel.getSchedule())
        return;
      while (CollectiveOpInterface op = kernel ? findRepeated(kernel) : nullptr)
        kernel = hoist(kernel, op);
    });
  }
};
} // namespace
