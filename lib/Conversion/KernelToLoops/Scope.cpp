#include "KernelToLoops/Scope.h"

#include "KernelToLoops/LaneComparison.h"
#include "KernelToLoops/Reduction.h"
#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

Emission::Emission(CodeBuilder &b, KernelOp kernel, const Schedule &schedule)
    : b(b), kernel(kernel), schedule(schedule), analysis(kernel),
      rowAxis(analysis.getRowAxis()), batchAxes(analysis.getBatchAxes(rowAxis)),
      extents(kernel.getExtents()) {
  if (schedule.depth != 0)
    product = Product::find(kernel, analysis);
  for (auto [outer, inner] : getMergeableAxes(kernel)) {
    if (!schedule.isMerged(outer))
      continue;
    extents[inner] = b.mul(extents[outer], extents[inner]);
    extents[outer] = b.index(1);
  }
  for (unsigned buffer = 0; buffer < kernel.getNumBuffers(); ++buffer)
    buffers.emplace_back(b, kernel, buffer, schedule);
  if (schedule.fold == 1)
    return;
  unfoldedLength = extents[*rowAxis];
  extents[*rowAxis] = b.ceilDiv(unfoldedLength, schedule.fold);
  foldedRows = std::exchange(extents[schedule.across], b.index(schedule.width));
  for (Buffer &buffer : buffers)
    buffer.widenSteps(b, *rowAxis, schedule.fold);
}

Scope::Scope(Emission &emission)
    : emission(emission), b(emission.b), block(b.getInsertionBlock()) {}

Scope::Scope(Scope &parent, unsigned axis, const Position &position)
    : Scope(parent.emission) {
  this->parent = &parent;
  bind(axis, position);
  if (!position.lanesAcross)
    return;
  // Not bound here: values of the whole row still belong to the parent.
  Position across = parent.getPosition(emission.schedule.across);
  across.lanes = position.lanesAcross;
  across.usuallyFull = false;
  positions.emplace_back(emission.schedule.across, across);
}

void Scope::bind(unsigned axis, const Position &position) {
  bound = bound | AxisSet::of(axis);
  positions.emplace_back(axis, position);
}

const Position &Scope::getPosition(unsigned axis) const {
  for (const auto &[boundAxis, position] : positions)
    if (boundAxis == axis)
      return position;
  return parent->getPosition(axis);
}

int64_t Scope::getLanes(AxisSet axes) const {
  int64_t lanes = 1;
  for (unsigned axis : axes.list())
    lanes = std::max(lanes, getPosition(axis).width);
  return lanes;
}

Scope &Scope::getOwner(AxisSet axes) {
  return parent && (axes & bound).empty() ? parent->getOwner(axes) : *this;
}

/// Leaves any loops that were opened since this scope began.
void Scope::moveBuilderHere() {
  if (b.getInsertionBlock() != block)
    b.setInsertionPoint(
        block->findAncestorOpInBlock(*b.getInsertionBlock()->getParentOp()));
}

Value Scope::evaluate(Value value) {
  if (value.getParentBlock() != emission.kernel.getBody())
    return value;
  Scope &owner = getOwner(emission.analysis.axesOf(value));
  if (Value emitted = owner.known.lookup(value))
    return emitted;

  OpBuilder::InsertionGuard guard(b);
  owner.moveBuilderHere();
  --emission.budget;
  Value emitted = owner.compute(value);
  owner.define(value, emitted);
  return emitted;
}

Value Scope::compute(Value value) {

  if (auto argument = dyn_cast<BlockArgument>(value)) {
    unsigned axes = emission.kernel.getNumAxes();
    if (argument.getArgNumber() < axes)
      return computeAxis(argument.getArgNumber());
    unsigned input = argument.getArgNumber() - axes;
    if (leader && llvm::is_contained(emission.product->sharedInputs, input))
      return leader->evaluate(value);
    return emission.buffers[input].load(b, getLookup());
  }

  auto result = cast<OpResult>(value);
  if (!isa<CollectiveOpInterface>(result.getOwner()))
    return computeElementwise(result);
  if (emission.budget < 0)
    return b.constant(b.getZeroAttr(value.getType()),
                      getLanes(emission.analysis.axesOf(value)));
  if (emission.product && !emission.isTiledProduct() &&
      value == emission.product->dot.getResult())
    return computeAlongDepth(emission.product->dot);
  if (auto pick = dyn_cast<PickOp>(result.getOwner()))
    return computePick(pick);
  if (isa<TopKOp>(result.getOwner()))
    return computeRanked(result);
  reduceSerially(*this, result);
  return known.lookup(value);
}

Value Scope::computeAxis(unsigned axis) {
  const Position &position = getPosition(axis);
  if (position.width == 1 || position.isScattered())
    return position.index;
  return b.add(position.index,
               vector::StepOp::create(
                   b, VectorType::get(position.width, b.getIndexType())));
}

/// Integer division traps on some divisors, and lanes past the end hold zeros.
static Value makeDivisorHarmless(CodeBuilder &b, Operation *op, Value dividend,
                                 Value divisor) {
  Type type = divisor.getType();
  Value traps = b.equal(divisor, b.integer(0, type));
  if (isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
          arith::FloorDivSIOp>(op)) {
    Value ownNegation = b.equal(dividend, b.sub(b.integer(0, type), dividend));
    traps = b.either(
        traps, b.both(ownNegation, b.equal(divisor, b.integer(-1, type))));
  }
  return b.select(traps, b.integer(1, type), divisor);
}

Value Scope::computeElementwise(OpResult result) {
  Operation *op = result.getOwner();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    if (Value mask = compareLaneNumbers(*this, comparison))
      return mask;
  Values operands;
  int64_t lanes = 1;
  for (Value operand : op->getOperands()) {
    operands.push_back(evaluate(operand));
    lanes = std::max(lanes, lanesOf(operands.back()));
  }
  // A select takes a scalar condition as it is, which is far cheaper.
  for (Value &operand :
       llvm::drop_begin(operands, isa<arith::SelectOp>(op) ? 1 : 0))
    operand = b.spread(operand, lanes);

  // m - m is 0 or NaN, so its exponential is one addition away.
  if (isa<math::ExpOp>(op))
    if (auto zero = operands[0].getDefiningOp<arith::SubFOp>();
        zero && zero.getLhs() == zero.getRhs())
      return b.add(zero, b.real(1, zero.getType()));
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
    operands[1] = makeDivisorHarmless(b, op, operands[0], operands[1]);

  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  for (Value value : copy->getResults())
    value.setType(withLanes(value.getType(), lanes));
  // A front end's promise of no infinities would break masked rows, and a
  // contraction would show the exp another score than the max saw.
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(
        flagged.getFastMathAttrName(),
        b.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::none));
  return copy->getResult(result.getResultNumber());
}

/// The row's scope has given the whole depth to lanes, and perhaps to workers.
Value Scope::computeAlongDepth(ReduceOp dot) {
  const Position &position = getPosition(positionOf(dot.getAxis()));
  Monoid sum = Monoid::of(dot);
  Values terms{b.spread(evaluate(dot.getValue()), position.width)};
  terms = sum.foldLanes(b, sum.mask(b, position.getLaneMask(b), terms), 1);
  return sum
      .foldWorkers(b, sum.mask(b, position.active, terms),
                   emission.schedule.rows, 1)
      .front();
}

Value Scope::computePick(PickOp pick) {
  unsigned axis = positionOf(pick.getAxis());
  Value extent = emission.extents[axis];
  Value index = evaluate(pick.getIndex());
  Value inRange = b.both(b.less(b.index(-1), index), b.less(index, extent));

  Position position;
  position.index = b.select(inRange, index, b.index(0));
  position.width = lanesOf(index);
  position.active = b.less(b.index(0), extent);
  Value picked = Scope(*this, axis, position).evaluate(pick.getValue());
  Type type = pick.getType();
  return b.select(inRange, picked,
                  isa<FloatType>(type) ? b.real(NAN, type)
                                       : b.integer(0, type));
}

Value Scope::computeRanked(OpResult result) {
  unsigned rank = positionOf(cast<TopKOp>(result.getOwner()).getRank());
  Scope &owner = getOwner(emission.analysis.axesOf(result) - AxisSet::of(rank));
  if (!owner.ranked.contains(result)) {
    OpBuilder::InsertionGuard guard(b);
    owner.moveBuilderHere();
    reduceSerially(owner, result);
  }
  const Position &position = getPosition(rank);
  return memref::LoadOp::create(
      b, owner.ranked.lookup(result),
      b.select(position.active, position.index, b.index(0)));
}

Value Scope::getAddress(unsigned buffer) {
  return emission.buffers[buffer].getAddress(b, getLookup());
}

void Scope::store(unsigned output, Value value) {
  emission.buffers[emission.kernel.getInputs().size() + output].store(
      b, getLookup(), value);
}

Value Scope::loadOutput(unsigned output) {
  return emission.buffers[emission.kernel.getInputs().size() + output].load(
      b, getLookup());
}

void Scope::prefetch(int64_t ahead) {
  for (auto [number, buffer] : llvm::enumerate(emission.buffers))
    if (AxisSet::of(buffer.getMap()) == (emission.batchAxes | bound))
      buffer.prefetch(b, getLookup(), b.index(ahead),
                      /*forWrite=*/number >=
                          emission.kernel.getInputs().size());
}

void Scope::prefetchAlongRow(int64_t steps) {
  AxisSet available;
  for (Scope *scope = this; scope; scope = scope->parent)
    available = available | scope->bound;
  for (const Buffer &input :
       ArrayRef(emission.buffers)
           .take_front(emission.kernel.getInputs().size())) {
    AxisSet axes = AxisSet::of(input.getMap());
    if (axes.contains(bound) && axes.contains(*emission.rowAxis) &&
        available.contains(axes))
      input.prefetch(b, getLookup(),
                     b.mul(input.getStride(b, *emission.rowAxis), steps),
                     /*forWrite=*/false);
  }
}
