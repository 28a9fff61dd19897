// Reverse mode on a kernel's scalar program. A cotangent has the axes of its
// value, so the adjoint of a broadcast is a sum, and that of a sum is nothing:
//
//   y[i, j] = x[i, j] * t[i]   =>   x'[i, j] = y'[i, j] * t[i]
//                                   t'[i]    = sum y'[i, j] * x[i, j] over j
//
// Such a sum gets a kernel of its own, which `--softmax-fuse` merges with its
// readers where that gains.

#include "Adjoint.h"

#include "../KernelRewriter.h"
#include "Derivatives.h"
#include "Shifts.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Adjoint {
public:
  Adjoint(KernelOp kernel, unsigned firstSaved, OpBuilder &outside)
      : kernel(kernel), outside(outside), tape(kernel, firstSaved, outside),
        program(tape.getProgram()), b(tape.getBuilder()) {}

  LogicalResult run(ArrayRef<Value> cotangents,
                    const DenseSet<Value> &outsideActive,
                    Contributions &contributions);

private:
  /// What the instances of some axes add to a value's cotangent.
  struct Term {
    AxisSet axes;
    Cotangent cotangent;
  };

  void markActive(Operation *op, const DenseSet<Value> &free);
  void contribute(Value value, AxisSet axes, const Cotangent &cotangent);
  std::optional<Cotangent> collect(Value value);
  Cotangent sumAlong(Cotangent terms, AxisSet axes);
  Cotangent sumAlong(Cotangent terms, Value axis);
  Value findOffset(Value index, Value axis);
  Cotangent spreadOverPicked(PickOp op, const Cotangent &result);
  Cotangent spreadOverTies(ReduceOp op, const Cotangent &result);
  LogicalResult pullBackCollective(CollectiveOpInterface op,
                                   const Cotangent &result);
  LogicalResult pullBackElementwise(Operation *op, Cotangent result);
  Tape::Write scatter(Value tensor, Indices indices, Cotangent cotangent);

  KernelOp kernel;
  OpBuilder &outside;
  Tape tape;
  KernelOp program;
  CodeBuilder &b;
  DenseSet<Value> active;
  DenseMap<Value, SmallVector<Term, 1>> terms;
  /// The axes of the sums that were too many to save, as attention's scores
  /// are.
  SmallVector<AxisSet> unsaved;
};
} // namespace

void Adjoint::markActive(Operation *op, const DenseSet<Value> &free) {
  if (isPiecewiseConstant(op) ||
      llvm::none_of(op->getOperands(),
                    [&](Value operand) { return active.contains(operand); }))
    return;
  for (Value result : op->getResults())
    if (isa<FloatType>(result.getType()) && !free.contains(result))
      active.insert(result);
}

void Adjoint::contribute(Value value, AxisSet axes,
                         const Cotangent &cotangent) {
  for (Term &term : terms[value]) {
    if (term.axes == axes) {
      term.cotangent = term.cotangent.add(b, cotangent);
      return;
    }
  }
  terms[value].push_back({axes, cotangent});
}

std::optional<Cotangent> Adjoint::collect(Value value) {
  std::optional<Cotangent> total;
  if (!active.contains(value))
    return total;
  for (const Term &term : terms.lookup(value)) {
    Cotangent sum = sumAlong(term.cotangent, term.axes - tape.axesOf(value));
    total = total ? total->add(b, sum) : sum;
  }
  return total;
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

/// `index` - `axis`, or null if that varies along the axis.
Value Adjoint::findOffset(Value index, Value axis) {
  if (index == axis)
    return b.index(0);
  auto sum = index.getDefiningOp<arith::AddIOp>();
  for (unsigned side : {0, 1})
    if (sum && !tape.varies(sum->getOperand(1 - side), axis))
      if (Value offset = findOffset(sum->getOperand(side), axis))
        return b.add(offset, sum->getOperand(1 - side));
  return nullptr;
}

Cotangent Adjoint::sumAlong(Cotangent terms, Value axis) {
  auto applyVarying = [&] {
    return terms.apply(
        b, [&](Value condition) { return tape.varies(condition, axis); });
  };
  // Under `j == axis + offset`, as from a slice, only one term is left.
  for (Value &condition : terms.conditions) {
    auto test = condition.getDefiningOp<arith::CmpIOp>();
    Value offset = test && test.getPredicate() == arith::CmpIPredicate::eq &&
                           !tape.varies(test.getLhs(), axis)
                       ? findOffset(test.getRhs(), axis)
                       : nullptr;
    if (!offset)
      continue;
    Value index = b.sub(test.getLhs(), offset);
    condition = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, index,
                                      tape.getExtent(axis));
    terms = applyVarying();
    return terms.with(PickOp::create(b, terms.value, index, axis));
  }
  terms = applyVarying();
  if (!tape.varies(terms.value, axis)) {
    Value extent = tape.getExtent(axis);
    Value count = arith::SIToFPOp::create(
        b, terms.value.getType(),
        b.fold<arith::IndexCastOp>(b.getI64Type(), extent));
    return terms.with(b.mul(terms.value, count))
        .where(b.less(b.index(0), extent));
  }
  Value sum = ReduceOp::create(b, ReduceKind::Add, terms.value, axis);
  AxisSet axes = tape.axesOf(sum);
  if (axes.list().size() <= kMaxRank &&
      llvm::none_of(unsaved,
                    [&](AxisSet large) { return axes.contains(large); }))
    tape.store(sum);
  return terms.with(sum);
}

/// The last axis comes first, as it is likely the contiguous one.
Cotangent Adjoint::sumAlong(Cotangent terms, AxisSet axes) {
  SmallVector<unsigned> positions = axes.list();
  for (unsigned position : llvm::reverse(positions))
    terms = sumAlong(terms, tape.getAxis(position));
  return terms;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// A label that is out of range makes the gradient NaN, as it does the result.
Cotangent Adjoint::spreadOverPicked(PickOp op, const Cotangent &result) {
  Value index = op.getIndex(), isPicked = b.equal(op.getAxis(), index);
  if (llvm::any_of(tape.axesOf(index).list(), [&](unsigned axis) {
        return findOffset(index, tape.getAxis(axis));
      }))
    return result.where(isPicked);
  Value isOutside = arith::CmpIOp::create(b, arith::CmpIPredicate::uge, index,
                                          tape.getExtent(op.getAxis()));
  return result
      .with(b.select(isOutside, b.real(NAN, result.value.getType()),
                     result.value))
      .where(b.either(isPicked, isOutside));
}

/// Ties share the cotangent. A value that depends on a reduction may come out
/// with other bits than it had, so there the first of them takes it all.
Cotangent Adjoint::spreadOverTies(ReduceOp op, const Cotangent &result) {
  Value value = op.getValue(), axis = op.getAxis();
  SetVector<Operation *> slice = getSliceInBlock(op);
  if (llvm::any_of(llvm::drop_begin(slice),
                   llvm::IsaPred<ReductionOpInterface>)) {
    if (op.getKind() == ReduceKind::Min)
      value = arith::NegFOp::create(b, value);
    Value first = ReduceOp::create(b, ReduceKind::ArgMax, value, axis);
    tape.store(first);
    return result.where(b.equal(axis, first));
  }
  Value isTied = b.equal(value, op);
  Cotangent one{b.real(1, result.value.getType()), {isTied}};
  Value count = sumAlong(one, axis).value;
  return result.with(b.binary<arith::DivFOp>(result.value, count))
      .where(isTied);
}

LogicalResult Adjoint::pullBackCollective(CollectiveOpInterface op,
                                          const Cotangent &result) {
  Value axis = op.getAxis();
  AxisSet axes = tape.axesOf(op->getResult(0)) | tape.axesOf(axis);
  Cotangent pulled = result;
  if (auto pick = dyn_cast<PickOp>(*op))
    pulled = spreadOverPicked(pick, result);
  else if (auto topK = dyn_cast<TopKOp>(*op))
    pulled = result.where(b.equal(axis, topK.getIndex()));
  else if (auto reduce = dyn_cast<ReduceOp>(*op); !reduce)
    return failure();
  else if (reduce.getKind() != ReduceKind::Add)
    pulled = spreadOverTies(reduce, result);
  contribute(op->getOperand(0), axes, pulled);
  return success();
}

LogicalResult Adjoint::pullBackElementwise(Operation *op, Cotangent result) {
  AxisSet axes = tape.axesOf(op->getResult(0));
  // The adjoints of a matrix product must be plain products too.
  if (isa<arith::MulFOp>(op) &&
      llvm::none_of(op->getOperands(),
                    [&](Value factor) { return tape.axesOf(factor) == axes; }))
    result = {result.applyAll(b), {}};
  for (OpOperand &operand : op->getOpOperands()) {
    if (!active.contains(operand.get()))
      continue;
    std::optional<Cotangent> pulled = pullBack(b, operand, result);
    if (!pulled)
      return failure();
    contribute(operand.get(), axes, *pulled);
  }
  return success();
}

/// A divided or repeated index becomes an axis of its own and a condition.
Tape::Write Adjoint::scatter(Value tensor, Indices indices,
                             Cotangent cotangent) {
  AxisSet read, kept;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    if (!index.axis)
      continue;
    AxisSet own = tape.axesOf(index.axis);
    read = read | own;
    if (index.isAxis() && !kept.contains(own)) {
      kept = kept | own;
      continue;
    }
    Value place = index.divisor ? b.div(index.axis, index.divisor) : index.axis;
    index = {tape.addAxis(
        outside.createOrFold<tensor::DimOp>(b.getLoc(), tensor, dim))};
    cotangent = cotangent.where(b.equal(index.axis, place));
  }
  return {sumAlong(cotangent, read - kept).applyAll(b), indices};
}

LogicalResult Adjoint::run(ArrayRef<Value> cotangents,
                           const DenseSet<Value> &outsideActive,
                           Contributions &contributions) {
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(program.getBody()->without_terminator()));
  unsigned inputs = kernel.getInputs().size();
  SetVector<Value> scalars;
  getUsedValuesDefinedAbove(program.getRegion(), scalars);
  scalars.remove_if(
      [&](Value scalar) { return !outsideActive.contains(scalar); });
  active.insert_range(scalars);
  for (auto [input, tensor] : llvm::enumerate(kernel.getInputs()))
    if (outsideActive.contains(tensor))
      active.insert(program.getElement(input));

  SmallVector<Value> seeded;
  for (auto [output, tensor] : llvm::enumerate(cotangents)) {
    if (!tensor)
      continue;
    Value given = tape.read(tensor, getIndices(program, inputs + output));
    Value value = seeded.emplace_back(program.getYielded()[output]);
    contribute(value, tape.axesOf(given),
               {ScalarBuilder(b.getLoc(), b)
                    .convert(given, getCotangentType(value.getType())),
                {}});
  }
  DenseSet<Value> free = findFreeShifts(tape, seeded);
  AxisAnalysis original(kernel);
  for (Operation *op : ops)
    markActive(op, free);
  for (auto op : kernel.getBody()->getOps<ReductionOpInterface>())
    if (!llvm::is_contained(kernel.getYielded(), op->getResult(0)))
      unsaved.push_back(original.axesOf(op->getResult(0)));

  for (Operation *op : llvm::reverse(ops)) {
    b.setLoc(op->getLoc());
    for (OpResult result : op->getResults()) {
      std::optional<Cotangent> cotangent = collect(result);
      auto collective = dyn_cast<CollectiveOpInterface>(op);
      if (cotangent &&
          failed(collective ? pullBackCollective(collective, *cotangent)
                            : pullBackElementwise(op, *cotangent)))
        return op->emitOpError("has no known derivative");
    }
  }

  // Gradients of the same axes share a kernel, and so their exponentials.
  struct Gradient {
    Value of;
    AxisSet axes;
    Tape::Write write;
  };
  SmallVector<Gradient, 0> gradients;
  for (auto [input, tensor] : llvm::enumerate(kernel.getInputs()))
    if (std::optional<Cotangent> cotangent =
            collect(program.getElement(input))) {
      Tape::Write write =
          scatter(tensor, getIndices(program, input), *cotangent);
      gradients.push_back({tensor, tape.axesOf(write.indices), write});
    }
  for (Value scalar : scalars)
    if (std::optional<Cotangent> cotangent = collect(scalar))
      gradients.push_back({scalar, {}, {cotangent->applyAll(b), {}}});
  while (!gradients.empty()) {
    auto isAlike = [axes = gradients.front().axes](const Gradient &each) {
      return each.axes == axes;
    };
    auto group = llvm::filter_to_vector<1>(gradients, isAlike);
    SmallVector<Value> tensors = tape.write(llvm::map_to_vector<1>(
        group, [](const Gradient &each) { return each.write; }));
    for (auto [gradient, tensor] : llvm::zip(group, tensors))
      contributions[gradient.of].push_back(tensor);
    llvm::erase_if(gradients, isAlike);
  }
  if (tape.hasOverflowed())
    return kernel.emitOpError("has a gradient that is over a kernel's limits; "
                              "split it into several kernels");
  return success();
}

LogicalResult softmax::buildAdjoint(KernelOp kernel, unsigned firstSaved,
                                    ArrayRef<Value> cotangents,
                                    const DenseSet<Value> &active,
                                    OpBuilder &outside,
                                    Contributions &contributions) {
  return Adjoint(kernel, firstSaved, outside)
      .run(cotangents, active, contributions);
}
