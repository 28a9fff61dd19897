// Reading a result at some indices is substituting them for the producer's
// axes. An axis that the result lacks is bound by a collective, so any axis of
// the same extent can stand for it, as long as none stands for two.

#include "Merge.h"

#include "softmax/Dialect/AxisAnalysis.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// One copy of the part of a producer that some of its results need.
class Inlining {
public:
  Inlining(KernelOp producer, ArrayRef<OpResult> results, KernelDraft &draft);

  /// Fixes the axes of `result` from the indices that it is read at.
  void bind(OpResult result, const Indices &indices);
  /// Has unbound axes follow reads that the draft already makes, or else run
  /// along `rowAxis`.
  void reuseAxes(Value rowAxis);
  /// Gives new axes to the rest, and copies the ops.
  LogicalResult emit();

  Value getElement(OpResult result) {
    return mapping.lookupOrDefault(
        producer.getYielded()[result.getResultNumber()]);
  }
  /// Has the draft write `result`.
  LogicalResult keep(OpResult result);

private:
  Indices getOutputIndices(OpResult result) const {
    return getIndices(producer, KernelOp(producer).getInputs().size() +
                                    result.getResultNumber());
  }
  Value getExtent(Value axis) {
    return producer.getExtents()[positionOf(axis)];
  }
  bool isTaken(Value draftAxis) const;
  void follow(unsigned input, const KernelDraft::Access &read);
  bool capturesAxis();
  std::optional<Indices> substitute(const Indices &indices) const;

  KernelOp producer;
  KernelDraft &draft;
  SetVector<Value> needed;
  SmallVector<unsigned> inputs;
  /// From the producer's axes to the draft's indices.
  DenseMap<Value, Index> substitution;
  IRMapping mapping;
};
} // namespace

Inlining::Inlining(KernelOp producer, ArrayRef<OpResult> results,
                   KernelDraft &draft)
    : producer(producer), draft(draft) {
  auto needAxes = [&](const Indices &indices) {
    for (Index index : indices)
      if (index.axis)
        needed.insert(index.axis);
  };
  for (OpResult result : results) {
    needed.insert(producer.getYielded()[result.getResultNumber()]);
    needAxes(getOutputIndices(result));
  }
  for (unsigned next = 0; next < needed.size(); ++next)
    if (Operation *op = needed[next].getDefiningOp();
        op && op->getParentOp() == producer)
      needed.insert_range(op->getOperands());
  for (unsigned input = 0; input < producer.getInputs().size(); ++input) {
    if (!needed.contains(producer.getElement(input)))
      continue;
    inputs.push_back(input);
    needAxes(getIndices(producer, input));
  }
}

void Inlining::bind(OpResult result, const Indices &indices) {
  for (auto [own, index] : llvm::zip(getOutputIndices(result), indices)) {
    if (!own.axis)
      continue;
    substitution[own.axis] = index;
    if (index.isAxis() && getConstantIntValue(getExtent(own.axis)))
      draft.setExtent(index.axis, getExtent(own.axis));
  }
}

bool Inlining::isTaken(Value draftAxis) const {
  return llvm::any_of(substitution, [&](const auto &entry) {
    return entry.second.axis == draftAxis;
  });
}

/// Binds axes so that `input` is `read`, if that can be. Both cover the same
/// buffer, so their extents agree.
void Inlining::follow(unsigned input, const KernelDraft::Access &read) {
  DenseMap<Value, Index> before = substitution;
  Indices indices = getIndices(producer, input);
  for (auto [own, index] : llvm::zip(indices, read.indices))
    if (own.isAxis() && index.isAxis() && !isTaken(index.axis))
      substitution.try_emplace(own.axis, index);
  if (substitute(indices) != read.indices)
    substitution = before;
}

void Inlining::reuseAxes(Value rowAxis) {
  for (unsigned input : inputs)
    for (const KernelDraft::Access &read : draft.getReads())
      if (read.buffer == producer.getInputs()[input])
        follow(input, read);
  std::optional<unsigned> ownRowAxis = AxisAnalysis(producer).getRowAxis();
  if (!rowAxis || !ownRowAxis || isTaken(rowAxis))
    return;
  Value own = producer.getAxis(*ownRowAxis);
  if (needed.contains(own) &&
      Size::of(getExtent(own)) == Size::of(draft.getExtent(rowAxis)))
    substitution.try_emplace(own, Index{rowAxis});
}

/// Whether a collective would lose its axis, or share it with another.
bool Inlining::capturesAxis() {
  for (auto collective : producer.getBody()->getOps<CollectiveOpInterface>()) {
    SmallVector<Value> axes{collective.getAxis()};
    if (auto topK = dyn_cast<TopKOp>(*collective))
      axes.push_back(topK.getRank());
    for (Value axis : axes) {
      Index index = substitution.lookup(axis);
      if (needed.contains(axis) &&
          (!index.isAxis() ||
           llvm::count_if(substitution, [&](const auto &entry) {
             return entry.second.axis == index.axis;
           }) != 1))
        return true;
    }
  }
  return false;
}

std::optional<Indices> Inlining::substitute(const Indices &indices) const {
  Indices result;
  for (Index own : indices) {
    Index index = own.axis ? substitution.lookup(own.axis) : Index{};
    if (own.axis && !substitution.contains(own.axis))
      return std::nullopt;
    if (own.divisor && index.divisor)
      return std::nullopt;
    if (own.divisor && index.axis)
      index.divisor = own.divisor;
    result.push_back(index);
  }
  return result;
}

LogicalResult Inlining::emit() {
  for (Value axis :
       producer.getBody()->getArguments().take_front(producer.getNumAxes())) {
    if (!needed.contains(axis))
      continue;
    if (!substitution.contains(axis))
      substitution[axis] = {draft.addAxis(getExtent(axis))};
    mapping.map(axis, draft.evaluate(substitution[axis]));
  }
  if (capturesAxis())
    return failure();
  for (unsigned input : inputs) {
    std::optional<Indices> indices = substitute(getIndices(producer, input));
    if (!indices)
      return failure();
    mapping.map(producer.getElement(input),
                draft.read(producer.getInputs()[input], *indices));
  }
  for (Operation &op : producer.getBody()->without_terminator())
    if (llvm::any_of(op.getResults(),
                     [&](Value result) { return needed.contains(result); }))
      draft.getBuilder().clone(op, mapping);
  return success();
}

LogicalResult Inlining::keep(OpResult result) {
  Indices own = getOutputIndices(result);
  std::optional<Indices> indices = substitute(own);
  if (!indices)
    return failure();
  for (auto [before, after] : llvm::zip(own, *indices))
    if (before.axis && (!after.isAxis() || llvm::count(*indices, after) != 1))
      return failure();
  draft.write(producer.getOutputs()[result.getResultNumber()], *indices,
              getElement(result));
  return success();
}

KernelOp softmax::merge(KernelOp producer, KernelOp consumer,
                        const MergeOptions &options) {
  KernelDraft draft(consumer.getLoc());
  IRMapping mapping;
  for (auto [axis, extent] : llvm::enumerate(consumer.getExtents()))
    mapping.map(consumer.getAxis(axis), draft.addAxis(extent));
  auto indicesOf = [&](unsigned buffer) {
    Indices indices = getIndices(consumer, buffer);
    for (Index &index : indices)
      index.axis = index.axis ? mapping.lookup(index.axis) : nullptr;
    return indices;
  };

  SmallVector<unsigned> inlined;
  for (auto [input, buffer] : llvm::enumerate(consumer.getInputs())) {
    if (buffer.getDefiningOp() == producer)
      inlined.push_back(input);
    else
      mapping.map(consumer.getElement(input),
                  draft.read(buffer, indicesOf(input)));
  }

  std::optional<unsigned> rowAxis = AxisAnalysis(consumer).getRowAxis();
  SmallVector<Inlining, 1> copies;
  for (unsigned input : inlined) {
    auto result = cast<OpResult>(consumer.getInputs()[input]);
    SmallVector<OpResult> results{result};
    if (copies.empty())
      results.append(options.kept);
    Inlining &copy = copies.emplace_back(producer, results, draft);
    copy.bind(result, indicesOf(input));
    if (options.reusesAxes)
      copy.reuseAxes(rowAxis ? mapping.lookup(consumer.getAxis(*rowAxis))
                             : nullptr);
    if (failed(copy.emit()))
      return nullptr;
    mapping.map(consumer.getElement(input), copy.getElement(result));
  }

  if (inlined.empty()) {
    Inlining &copy = copies.emplace_back(producer, options.kept, draft);
    copy.reuseAxes(nullptr);
    if (failed(copy.emit()))
      return nullptr;
  }

  for (Operation &op : consumer.getBody()->without_terminator())
    draft.getBuilder().clone(op, mapping);
  for (auto [output, value] : llvm::enumerate(consumer.getYielded()))
    draft.write(consumer.getOutputs()[output],
                indicesOf(consumer.getInputs().size() + output),
                mapping.lookupOrDefault(value));
  for (OpResult result : options.kept)
    if (failed(copies.front().keep(result)))
      return nullptr;

  IRRewriter rewriter(consumer);
  KernelOp merged = draft.finish(rewriter);
  DominanceInfo dominance;
  if (merged)
    eliminateCommonSubExpressions(rewriter, dominance, merged);
  return merged;
}

KernelOp softmax::moveAxisLast(KernelOp kernel, unsigned axis) {
  auto order = llvm::to_vector(llvm::seq(kernel.getNumAxes()));
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  KernelCopy copy(kernel, order);
  copy.writeOutputs();
  OpBuilder builder(kernel);
  return copy.draft.finish(builder);
}
