#include "Tape.h"

#include "../SafeForm.h"
#include "softmax/Dialect/Masks.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Copies the arithmetic on scalars from in front of the kernel into it.
static void sinkScalars(Operation *user, KernelOp kernel) {
  for (OpOperand &use : user->getOpOperands()) {
    Operation *op = use.get().getDefiningOp();
    if (!op || kernel->isAncestor(op) || !isa<FloatType>(use.get().getType()) ||
        !op->hasTrait<OpTrait::Elementwise>())
      continue;
    Operation *copy = OpBuilder(user).clone(*op);
    use.set(copy->getResult(cast<OpResult>(use.get()).getResultNumber()));
    sinkScalars(copy, kernel);
  }
}

/// What the kernel itself subtracts from the score, if that is the max but for
/// infinities. One exponential then serves both.
static Value findShift(Value score, Value max) {
  for (Operation *user : score.getUsers()) {
    if (!isa<arith::SubFOp>(user) || user->getOperand(0) != score)
      continue;
    Value shift = user->getOperand(1);
    auto select = shift.getDefiningOp<arith::SelectOp>();
    auto test =
        select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
    if (shift == max ||
        (test && select.getFalseValue() == max && test.getLhs() == max &&
         test.getPredicate() == arith::CmpFPredicate::OEQ &&
         matchPattern(test.getRhs(), m_NegInfFloat())))
      return shift;
  }
  return nullptr;
}

/// As in the lowering, a mask hides the weights that have more axes than their
/// score. Gives where it does not, or null.
static Value applyMasks(Operation *op, const AxisAnalysis &analysis) {
  auto online = dyn_cast<OnlineOp>(op);
  if (!online || llvm::all_of(online.getWeights(), [&](Value weight) {
        return analysis.axesOf(online.getScore())
            .contains(analysis.axesOf(weight));
      }))
    return nullptr;
  CodeBuilder b(op);
  Value seen = buildIsSeen(b, online.getScore(), /*losesNaN=*/true);
  online.getScoreMutable().set(applyAddedMasks(b, online.getScore()));
  return seen;
}

static void writeOutReductions(Operation *op, const AxisAnalysis &analysis) {
  Value seen = applyMasks(op, analysis);
  Value shift = findShift(op->getOperand(0), op->getResult(0));
  SmallVector<Value> results =
      buildSafeForm(op, [&](ScalarBuilder &b, Value max) {
        return shift ? shift : b.zeroIfInfinite(max);
      });
  for (Value result : llvm::drop_begin(results, seen ? 1 : results.size())) {
    auto sum = result.getDefiningOp<ReduceOp>();
    CodeBuilder b(sum);
    sum.getValueMutable().set(
        b.select(seen, sum.getValue(), b.real(0, sum.getType())));
  }
  // The select keeps the cotangents of a masked row, such as 1 / 0, from it.
  ScalarBuilder b(op->getLoc(), op);
  Value isMasked = b.isMinusInfinity(results.front());
  for (Value &result : llvm::drop_begin(results))
    if (result.getDefiningOp<ReduceOp>() &&
        !llvm::is_contained(op->getOperands(), result))
      result = b.replaceWhere(isMasked, 0, result);
  op->replaceAllUsesWith(results);
  op->erase();
}

/// pick (v - r) = (pick v) - r, and so on. The cotangent of an invariant r is
/// then no sum over a row that is 0 but in one place.
static LogicalResult narrowPick(Operation *op, KernelRewriter &rewriter) {
  auto pick = dyn_cast<PickOp>(op);
  Operation *source = pick ? pick.getValue().getDefiningOp() : nullptr;
  // These keep the NaN of an index that is out of range.
  if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                       arith::DivFOp, arith::NegFOp, arith::ExtFOp,
                       arith::TruncFOp, math::ExpOp, math::LogOp>(source) ||
      !rewriter.varies(pick.getValue(), pick.getAxis()))
    return failure();
  Operation *copy = rewriter.clone(*source);
  for (OpOperand &use : copy->getOpOperands())
    if (rewriter.varies(use.get(), pick.getAxis()))
      use.set(
          PickOp::create(rewriter, use.get(), pick.getIndex(), pick.getAxis()));
  op->replaceAllUsesWith(copy);
  return success();
}

Tape::Tape(KernelOp kernel, unsigned firstSaved, OpBuilder &outside)
    : outside(outside), program(cast<KernelOp>(outside.clone(*kernel))),
      builder(program->getBody()->getTerminator()) {
  for (Operation &op : llvm::make_early_inc_range(*program->getBody())) {
    sinkScalars(&op, *program);
    if (isa<OnlineOp, MomentsOp>(op))
      writeOutReductions(&op, AxisAnalysis(*program));
  }
  KernelRewriter(*program).applyRules({narrowPick});

  for (auto [position, extent] : llvm::enumerate(kernel.getExtents())) {
    axes.push_back(program->getAxis(position));
    extents.push_back(extent);
    knownAxes[axes.back()] = AxisSet::of(position);
  }
  unsigned inputs = kernel.getInputs().size();
  for (auto [input, tensor] : llvm::enumerate(kernel.getInputs()))
    setSource(program->getElement(input), tensor, getIndices(*program, input));
  for (OpResult result : kernel.getResults().drop_front(firstSaved))
    setSource(program->getYielded()[result.getResultNumber()], result,
              getIndices(*program, inputs + result.getResultNumber()));
}

AxisSet Tape::axesOf(const Indices &indices) {
  AxisSet all;
  for (Index index : indices)
    if (index.axis)
      all = all | axesOf(index.axis);
  return all;
}

void Tape::setSource(Value value, Value tensor, const Indices &indices) {
  AxisSet own = axesOf(indices);
  knownAxes[value] = own;
  stored[value] = {tensor, indices};
}

Value Tape::addAxis(Value extent) {
  Value axis =
      program->getBody()->addArgument(extent.getType(), builder.getLoc());
  knownAxes[axis] = AxisSet::of(axes.size());
  extents.push_back(extent);
  return axes.emplace_back(axis);
}

AxisSet Tape::axesOf(Value value) {
  if (auto found = knownAxes.find(value); found != knownAxes.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  if (!op || op->getBlock() != program->getBody())
    return {};
  AxisSet own;
  for (Value operand : op->getOperands())
    own = own | axesOf(operand);
  if (auto collective = dyn_cast<CollectiveOpInterface>(op))
    own = own - axesOf(collective.getAxis());
  return knownAxes[value] = own;
}

Value Tape::read(Value tensor, const Indices &indices) {
  Value element = program->getBody()->addArgument(getElementTypeOrSelf(tensor),
                                                  builder.getLoc());
  setSource(element, tensor, indices);
  return element;
}

SmallVector<Value> Tape::write(ArrayRef<Write> writes) {
  // A sum that is a whole gradient is not copied.
  auto isStored = [&](const Write &write) {
    flush(write.value);
    auto found = stored.find(write.value);
    return shared.contains(write.value) &&
           found->second.indices == write.indices;
  };
  auto others = llvm::filter_to_vector<1>(
      writes, [&](const Write &write) { return !isStored(write); });
  SmallVector<Value> built =
      others.empty() ? SmallVector<Value>() : buildKernel(others);
  ArrayRef<Value> rest = built;
  return llvm::map_to_vector(writes, [&](const Write &write) {
    return isStored(write) ? stored[write.value].tensor : rest.consume_front();
  });
}

SmallVector<Value> Tape::buildKernel(ArrayRef<Write> writes) {
  SetVector<Value> needed;
  auto needAxes = [&](const Indices &indices) {
    for (Index index : indices)
      if (index.axis)
        needed.insert(index.axis);
  };
  for (const Write &write : writes) {
    needed.insert(write.value);
    needAxes(write.indices);
  }
  DenseSet<Operation *> computed;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    flush(needed[next]);
    if (stored.contains(needed[next]))
      needAxes(stored[needed[next]].indices);
    else if (op && op->getBlock() == program->getBody() &&
             computed.insert(op).second)
      needed.insert_range(op->getOperands());
  }

  KernelDraft draft(program->getLoc());
  IRMapping copies;
  for (auto [axis, extent] : llvm::zip(axes, extents))
    if (needed.contains(axis))
      copies.map(axis, draft.addAxis(extent));
  for (Value value : needed)
    if (stored.contains(value))
      copies.map(value, draft.read(stored[value].tensor,
                                   translate(stored[value].indices, copies)));
  for (Operation &op : *program->getBody())
    if (computed.contains(&op))
      draft.getBuilder().clone(op, copies);

  SmallVector<Value> tensors;
  for (const Write &write : writes) {
    auto sizes = llvm::map_to_vector(write.indices, [&](Index index) {
      return index.axis ? getAsOpFoldResult(getExtent(index.axis))
                        : outside.getIndexAttr(1);
    });
    tensors.push_back(tensor::EmptyOp::create(outside, program->getLoc(), sizes,
                                              write.value.getType()));
    draft.write(tensors.back(), translate(write.indices, copies),
                copies.lookupOrDefault(write.value));
  }
  KernelOp kernel = draft.finish(outside);
  overflowed |= !kernel;
  return kernel ? SmallVector<Value>(kernel.getResults()) : tensors;
}

void Tape::store(Value value, const Indices &like, bool sharesKernel) {
  AxisSet own = axesOf(value);
  Indices indices;
  for (unsigned position : (own - axesOf(like)).list())
    indices.push_back({axes[position]});
  for (Index index : like)
    if (!index.axis || (own.contains(axesOf(index.axis)) &&
                        !llvm::is_contained(indices, Index{index.axis})))
      indices.push_back({index.axis});
  if (indices.size() > kMaxRank)
    llvm::erase(indices, Index());
  waiting[value] = indices;
  if (sharesKernel)
    shared.insert(value);
  else if (shared.empty())
    flush(value);
}

void Tape::flush(Value value) {
  if (!waiting.contains(value))
    return;
  auto needsAnother = [&](Value sum) {
    return llvm::any_of(
        llvm::drop_begin(getSliceInBlock(sum.getDefiningOp())),
        [&](Operation *op) { return shared.contains(op->getResult(0)); });
  };
  auto joins = [&](Value sum) {
    return shared.contains(sum) && !needsAnother(sum);
  };
  SmallVector<Write, 1> writes;
  for (auto &[sum, indices] : waiting)
    if (sum == value || (joins(value) && joins(sum)))
      writes.push_back({sum, indices});
  for (const Write &write : writes)
    waiting.erase(write.value);
  for (auto [write, tensor] : llvm::zip(writes, buildKernel(writes)))
    setSource(write.value, tensor, write.indices);
}
