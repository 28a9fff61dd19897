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
#include "Scores.h"
#include "Shifts.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// What the instances of some axes add to a value's cotangent.
struct Term {
  AxisSet axes;
  Cotangent cotangent;
};

class Adjoint {
public:
  Adjoint(KernelOp kernel, unsigned firstSaved, OpBuilder &outside)
      : kernel(kernel), outside(outside), tape(kernel, firstSaved, outside),
        program(tape.getProgram()), b(tape.getBuilder()), scores(kernel) {}

  LogicalResult run(ArrayRef<Value> cotangents,
                    const DenseSet<Value> &outsideActive,
                    Contributions &contributions);

private:
  void markActive(Operation *op, const DenseSet<Value> &free);
  void contribute(Value value, AxisSet axes, const Cotangent &cotangent);
  SmallVector<Term, 1> collect(Value value, AxisSet kept);
  std::optional<Cotangent> collect(Value value);
  Cotangent sumAlong(Cotangent terms, AxisSet axes);
  Cotangent sumAlong(Cotangent terms, Value axis);
  Indices findInputLike(Value sum);
  Cotangent sumScores(Cotangent terms, AxisSet axes);
  Value findOffset(Value index, Value axis);
  Cotangent spreadOverPicked(PickOp op, const Cotangent &result);
  Cotangent spreadOverTies(ReduceOp op, const Cotangent &result);
  LogicalResult pullBackCollective(CollectiveOpInterface op, const Term &term);
  LogicalResult pullBackElementwise(Operation *op, const Term &term);
  Cotangent sumGroups(const Cotangent &terms, Index divided, Value group);
  Tape::Write scatter(Value tensor, Indices indices, Cotangent cotangent);

  KernelOp kernel;
  OpBuilder &outside;
  Tape tape;
  KernelOp program;
  CodeBuilder &b;
  DenseSet<Value> active;
  DenseMap<Value, SmallVector<Term, 1>> terms;
  Scores scores;
  /// The axes of picks from tables, at indices that differ among the scores.
  AxisSet scattered;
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

static void addTerm(CodeBuilder &b, SmallVectorImpl<Term> &terms, AxisSet axes,
                    const Cotangent &cotangent) {
  auto *same =
      llvm::find_if(terms, [&](const Term &term) { return term.axes == axes; });
  if (same == terms.end())
    terms.push_back({axes, cotangent});
  else
    same->cotangent = same->cotangent.add(b, cotangent);
}

void Adjoint::contribute(Value value, AxisSet axes,
                         const Cotangent &cotangent) {
  addTerm(b, terms[value], axes, cotangent);
}

/// Sums the terms of `value` along all but the `kept` axes.
SmallVector<Term, 1> Adjoint::collect(Value value, AxisSet kept) {
  SmallVector<Term, 1> sums;
  if (active.contains(value))
    for (const Term &term : terms.lookup(value))
      addTerm(b, sums, (term.axes & kept) | tape.axesOf(value),
              sumAlong(term.cotangent, term.axes - kept));
  return sums;
}

std::optional<Cotangent> Adjoint::collect(Value value) {
  SmallVector<Term, 1> sums = collect(value, tape.axesOf(value));
  return sums.empty() ? std::nullopt : std::optional(sums.front().cotangent);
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
  if (axes.list().size() <= kMaxRank && !scores.areSpannedBy(axes))
    tape.store(sum);
  return terms.with(sum);
}

/// The indices of an active input with the most axes of `sum`, and no others.
/// The sum is likely its gradient, which then needs no copy.
Indices Adjoint::findInputLike(Value sum) {
  Indices best;
  for (unsigned input = 0; input < kernel.getInputs().size(); ++input) {
    Indices indices = getIndices(program, input);
    AxisSet axes = tape.axesOf(indices);
    if (active.contains(program.getElement(input)) &&
        tape.axesOf(sum).contains(axes) &&
        axes.list().size() > tape.axesOf(best).list().size())
      best = indices;
  }
  return best;
}

/// Sums along axes of the scores. The sums that first leave less than a matrix
/// share one kernel, so that it computes the scores once for all of them.
Cotangent Adjoint::sumScores(Cotangent terms, AxisSet axes) {
  Type type = terms.value.getType();
  // One entry of a table may take a term from every score.
  bool scatters = llvm::any_of(terms.conditions, [&](Value condition) {
    return !(tape.axesOf(condition) & scattered).empty();
  });
  ScalarBuilder scalars(b.getLoc(), b);
  if (scatters)
    terms.value = scalars.convert(terms.value, b.getF64Type());
  terms = terms.apply(b, [&](Value condition) {
    AxisSet own = tape.axesOf(condition);
    return scores.axes.contains(own) || !(own & scores.sides).empty();
  });

  SmallVector<unsigned> order = (axes - scores.sides).list();
  order.append((axes & scores.sides).list());
  auto isLarge = [&] {
    AxisSet own = tape.axesOf(terms.value);
    return scores.isMatrix(own) || own.list().size() > kMaxRank ||
           (scatters && !(own & axes & scores.sides).empty());
  };
  do {
    Value axis = tape.getAxis(order.pop_back_val());
    terms = terms.apply(
        b, [&](Value condition) { return tape.varies(condition, axis); });
    terms.value = ReduceOp::create(b, ReduceKind::Add, terms.value, axis);
  } while (!order.empty() && isLarge());
  if (!isLarge())
    tape.store(terms.value, findInputLike(terms.value), /*sharesKernel=*/true);
  for (unsigned position : llvm::reverse(order))
    terms = sumAlong(terms, tape.getAxis(position));
  return terms.with(scalars.convert(terms.value, type));
}

/// The last axis comes first, as it is likely the contiguous one.
Cotangent Adjoint::sumAlong(Cotangent terms, AxisSet axes) {
  AxisSet spanned = tape.axesOf(terms.value);
  for (Value condition : terms.conditions)
    spanned = spanned | tape.axesOf(condition);
  AxisSet ofScores = scores.isMatrix(spanned) ? axes & scores.axes : AxisSet();
  SmallVector<unsigned> positions = (axes - ofScores).list();
  for (unsigned position : llvm::reverse(positions))
    terms = sumAlong(terms, tape.getAxis(position));
  return ofScores.empty() ? terms : sumScores(terms, ofScores);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// A label that is out of range makes the gradient NaN, as it does the result.
Cotangent Adjoint::spreadOverPicked(PickOp op, const Cotangent &result) {
  Value index = op.getIndex(), isPicked = b.equal(op.getAxis(), index);
  // A score that read outside a table is NaN, and so is its row's cotangent.
  if (scores.isMatrix(tape.axesOf(index))) {
    scattered = scattered | tape.axesOf(op.getAxis());
    return result.where(isPicked);
  }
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
                                          const Term &term) {
  Value axis = op.getAxis();
  AxisSet axes = term.axes | tape.axesOf(axis);
  const Cotangent &result = term.cotangent;
  Cotangent pulled = result;
  auto reduce = dyn_cast<ReduceOp>(*op);
  if (auto pick = dyn_cast<PickOp>(*op))
    pulled = spreadOverPicked(pick, result);
  else if (auto topK = dyn_cast<TopKOp>(*op))
    pulled = result.where(b.equal(axis, topK.getIndex()));
  else if (reduce && reduce.getKind() != ReduceKind::Add)
    pulled = spreadOverTies(reduce, result);
  else if (!reduce && !isa<SearchOp>(*op))
    return success(isa<ThresholdOp>(*op));
  contribute(op->getOperand(0), axes, pulled);
  return success();
}

LogicalResult Adjoint::pullBackElementwise(Operation *op, const Term &term) {
  auto [axes, result] = term;
  // The adjoints of a matrix product must be plain products too. Those of
  // scores keep their masks, by which they skip blocks and leave out hidden
  // keys.
  if (isa<arith::MulFOp>(op) && !scores.isMatrix(axes) &&
      llvm::none_of(op->getOperands(), [&](Value factor) {
        return tape.axesOf(factor) == term.axes;
      }))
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

/// The sum of the terms whose `divided` index is `group`.
Cotangent Adjoint::sumGroups(const Cotangent &terms, Index divided,
                             Value group) {
  Value extent = tape.getExtent(divided.axis);
  Value member = tape.addAxis(outside.createOrFold<arith::MinSIOp>(
      b.getLoc(), divided.divisor, extent));
  Value index = b.add(b.mul(group, divided.divisor), member);
  Cotangent picked{PickOp::create(b, terms.applyAll(b), index, divided.axis),
                   {b.less(index, extent)}};
  return sumAlong(picked, member);
}

/// A divided or repeated index becomes an axis of its own and a condition.
Tape::Write Adjoint::scatter(Value tensor, Indices indices,
                             Cotangent cotangent) {
  const Indices original = indices;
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
    Value axis = tape.addAxis(
        outside.createOrFold<tensor::DimOp>(b.getLoc(), tensor, dim));
    if (llvm::count_if(original, [&](Index other) {
          return own == tape.axesOf(Indices{other});
        }) == 1) {
      cotangent = sumGroups(cotangent, index, axis);
      read = read - own;
    } else {
      cotangent = cotangent.where(b.equal(
          axis, index.divisor ? b.div(index.axis, index.divisor) : index.axis));
    }
    index = {axis};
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
  for (Operation *op : ops)
    markActive(op, free);

  for (Operation *op : llvm::reverse(ops)) {
    b.setLoc(op->getLoc());
    for (OpResult result : op->getResults()) {
      // A bias that heads share is summed over them last, once it is small.
      AxisSet kept = tape.axesOf(result);
      if (scores.isMatrix(kept))
        kept = kept | scores.axes | scattered;
      auto collective = dyn_cast<CollectiveOpInterface>(op);
      if (collective)
        kept = kept - tape.axesOf(collective.getAxis());
      for (const Term &term : collect(result, kept))
        if (failed(collective ? pullBackCollective(collective, term)
                              : pullBackElementwise(op, term)))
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
  for (auto [input, tensor] : llvm::enumerate(kernel.getInputs())) {
    std::optional<Cotangent> cotangent = collect(program.getElement(input));
    if (!cotangent)
      continue;
    Tape::Write write = scatter(tensor, getIndices(program, input), *cotangent);
    gradients.push_back({tensor, tape.axesOf(write.indices), write});
    if (scores.isMatrix(tape.axesOf(write.value)) &&
        write.value.getDefiningOp() &&
        tape.axesOf(write.value) == gradients.back().axes)
      tape.store(write.value, write.indices, /*sharesKernel=*/true);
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
