// Moves a reduction that a kernel would repeat into a kernel of its own:
//
//   y[i, j] = f(x[i, j], reduce x[:, j])   =>   r[j] = reduce x[:, j]
//                                               y[i, j] = f(x[i, j], r[j])

#include "softmax/Dialect/AxisAnalysis.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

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

namespace {
/// A kernel's axes, reads and ops in a draft, which drops what stays unused.
struct Copy {
  explicit Copy(KernelOp kernel) : draft(kernel.getLoc()) {
    for (auto [axis, extent] : llvm::enumerate(kernel.getExtents()))
      values.map(kernel.getAxis(axis), draft.addAxis(extent));
    for (auto [input, buffer] : llvm::enumerate(kernel.getInputs()))
      values.map(kernel.getElement(input),
                 draft.read(buffer, translate(getIndices(kernel, input))));
    for (Operation &op : kernel.getBody()->without_terminator())
      draft.getBuilder().clone(op, values);
  }

  Indices translate(Indices indices) const {
    for (Index &index : indices)
      index.axis = values.lookupOrDefault(index.axis);
    return indices;
  }

  KernelDraft draft;
  IRMapping values;
};
} // namespace

/// Gives what is left of `kernel`, or null if that would be over its limits.
static KernelOp hoist(KernelOp kernel, CollectiveOpInterface op) {
  AxisAnalysis analysis(kernel);
  OpBuilder builder(kernel);
  auto getResultIndices = [&](Value result) {
    return llvm::map_to_vector<4>(
        analysis.axesOf(result).list(),
        [&](unsigned axis) { return Index{kernel.getAxis(axis)}; });
  };

  Copy early(kernel);
  for (Value result : op->getResults()) {
    auto sizes =
        llvm::map_to_vector(analysis.axesOf(result).list(), [&](unsigned axis) {
          return getAsOpFoldResult(kernel.getExtents()[axis]);
        });
    early.draft.write(
        tensor::EmptyOp::create(builder, op.getLoc(), sizes, result.getType()),
        early.translate(getResultIndices(result)), early.values.lookup(result));
  }
  OwningOpRef<KernelOp> producer = early.draft.finish(builder);
  if (!producer)
    return nullptr;

  Copy late(kernel);
  for (auto [result, stored] :
       llvm::zip(op->getResults(), producer->getResults())) {
    Value read =
        late.draft.read(stored, late.translate(getResultIndices(result)));
    late.values.lookup(result).replaceAllUsesWith(read);
    late.values.map(result, read);
  }
  for (auto [output, value] : llvm::enumerate(kernel.getYielded()))
    late.draft.write(
        kernel.getOutputs()[output],
        late.translate(getIndices(kernel, kernel.getInputs().size() + output)),
        late.values.lookupOrDefault(value));
  KernelOp rest = late.draft.finish(builder);
  if (!rest)
    return nullptr;
  producer.release();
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
