// The syntax of `softmax.moments`, and how two of its states combine.

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

/// The groups of operands between the score and the axis.
static constexpr std::array<StringLiteral, 4> kGroups = {"rate", "weights",
                                                         "below", "around"};

static unsigned countResults(ArrayRef<int32_t> segments) {
  return 2 + segments[1] + segments[2] + 2 * segments[3] + 3 * segments[4];
}

void MomentsOp::build(OpBuilder &builder, OperationState &state, Value score,
                      Value rate, ArrayRef<Moment> moments, Value axis,
                      bool hides) {
  std::array<Values, 3> groups;
  SmallVector<Type> types(rate ? 3 : 2, score.getType());
  for (const Moment &moment : moments) {
    groups[static_cast<size_t>(moment.kind)].push_back(moment.value);
    types.append(moment.countResults(), score.getType());
  }
  build(builder, state, types, score, rate, groups[0], groups[1], groups[2],
        axis, hides);
}

SmallVector<Moment> MomentsOp::getMoments() {
  SmallVector<Moment> moments;
  for (auto [kind, group] :
       llvm::enumerate(std::array{getWeights(), getBelow(), getAround()}))
    for (Value value : group)
      moments.push_back({value, static_cast<Moment::Kind>(kind)});
  return moments;
}

ResultRange MomentsOp::getResultsOf(const Moment &moment) {
  ResultRange rest = getOthers();
  for (const Moment &earlier : getMoments()) {
    if (earlier == moment)
      break;
    rest = rest.drop_front(earlier.countResults());
  }
  return rest.take_front(moment.countResults());
}

ParseResult MomentsOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> floats(1);
  OpAsmParser::UnresolvedOperand axis;
  auto &segments = state.getOrAddProperties<Properties>().operandSegmentSizes;
  segments.front() = segments.back() = 1;
  if (parser.parseOperand(floats.front()))
    return failure();
  for (auto [name, count] : llvm::zip(kGroups, llvm::drop_begin(segments))) {
    size_t before = floats.size();
    if (succeeded(parser.parseOptionalKeyword(name)) &&
        parser.parseOperandList(floats, AsmParser::Delimiter::Paren))
      return failure();
    count = static_cast<int32_t>(floats.size() - before);
  }
  Type type;
  if (parser.parseKeyword("over") || parser.parseOperand(axis) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(floats, type, state.operands))
    return failure();
  state.types.append(countResults(segments), type);
  return parser.resolveOperand(axis, parser.getBuilder().getIndexType(),
                               state.operands);
}

void MomentsOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getScore();
  for (auto [number, name] : llvm::enumerate(kGroups))
    if (OperandRange group = getODSOperands(number + 1); !group.empty())
      printer << ' ' << name << '(' << group << ')';
  printer << " over " << getAxis();
  printer.printOptionalAttrDict((*this)->getAttrs(),
                                getOperandSegmentSizeAttr());
  printer << " : " << getScore().getType();
}

void MomentsOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getMax(), "max");
  setName(getSum(), "sum");
  // The printer may meet an op that the verifier has refused.
  if (getNumResults() != countResults(getProperties().operandSegmentSizes))
    return;
  static constexpr StringLiteral kNames[] = {"centre", "first", "second"};
  for (const Moment &moment : getMoments())
    for (auto [result, name] :
         llvm::zip(getResultsOf(moment),
                   ArrayRef(kNames).drop_front(moment.hasCentre() ? 0 : 1)))
      setName(result, name);
  if (getRate())
    setName(getOthers().back(), "rate");
}

LogicalResult MomentsOp::verify() {
  SmallVector<Type> types(getResultTypes());
  llvm::append_range(types, getOperands().drop_back().getTypes());
  if (!llvm::all_equal(types) ||
      getNumResults() != countResults(getProperties().operandSegmentSizes))
    return emitOpError("needs one type for its values and results, and the "
                       "results of each value");
  SmallVector<Moment> moments = getMoments();
  for (const Moment &moment : moments)
    if (llvm::count(moments, moment) != 1)
      return emitOpError("has a value twice in one group");
  return success();
}

namespace {
/// One of two states, with its sums under the max of both.
class Side {
public:
  Side(CodeBuilder &b, ArrayRef<Value> state, Value factor, bool hides)
      : b(b), rest(state.drop_front()), factor(factor),
        counts(hides ? b.compare(arith::CmpFPredicate::UNE, factor,
                                 b.real(0, factor.getType()))
                     : Value()),
        mass(b.mul(take(), factor)) {}

  Value take() { return rest.consume_front(); }
  Value takeSum() {
    return b.select(counts, b.mul(take(), factor), b.real(0, factor.getType()));
  }
  /// The next value's sums, whose centre moves by `gap`.
  Values takeSums(Value gap, bool hasSquare) {
    Value first = takeSum(), moved = b.fma(gap, mass, first);
    if (!hasSquare)
      return {moved};
    return {moved, b.fma(gap, b.add(first, moved), takeSum())};
  }

  CodeBuilder &b;
  ArrayRef<Value> rest;
  /// With `hides`, `counts` is false if all exponentials have become 0.
  Value factor, counts, mass;
};
} // namespace

/// The mean of two centres by their masses. It is a value of the op's own
/// `element` type, even if the states are wider.
static Value chooseCentre(CodeBuilder &b, const Values &centres,
                          const Values &masses, Type element) {
  Value total = b.add(masses[0], masses[1]);
  Type type = total.getType();
  auto weigh = [&](unsigned side) {
    return b.mul(centres[side], b.binary<arith::DivFOp>(masses[side], total));
  };
  Value left = weigh(0), mean = b.add(left, weigh(1));
  if (Type own = withLanes(element, lanesOf(mean)); own != type)
    mean = b.fold<arith::ExtFOp>(type, b.fold<arith::TruncFOp>(own, mean));
  return zeroUnlessFinite(b, mean);
}

static Values merge(CodeBuilder &b, const Values &lhs, const Values &rhs,
                    ArrayRef<Moment> moments, bool hasRate, bool hides,
                    Type element) {
  Type type = lhs.front().getType();
  Value max = b.binary<arith::MaximumFOp>(lhs[0], rhs[0]);
  Value low = b.binary<arith::MinimumFOp>(lhs[0], rhs[0]);
  Value exponent = b.sub(low, max), rate;
  if (hasRate) {
    rate = b.binary<arith::MaximumFOp>(lhs.back(), rhs.back());
    exponent = b.mul(exponent, rate);
  }
  // An empty state has nothing to rescale, and equal maxima may be infinite.
  Value stays =
      b.either(b.equal(low, max), b.equal(low, b.real(-INFINITY, type)));
  Value factor =
      math::ExpOp::create(b, b.select(stays, b.real(0, type), exponent));
  // Wider states must underflow where the op's own type does.
  if (Type own = withLanes(element, lanesOf(factor));
      hides && own != factor.getType())
    factor = b.fold<arith::ExtFOp>(factor.getType(),
                                   b.fold<arith::TruncFOp>(own, factor));
  Side left(b, lhs, b.select(b.equal(lhs[0], max), b.real(1, type), factor),
            hides);
  Side right(b, rhs, b.select(b.equal(rhs[0], max), b.real(1, type), factor),
             hides);

  Values merged{max, b.add(left.mass, right.mass)};
  for (const Moment &moment : moments) {
    if (!moment.hasCentre()) {
      Value first = left.takeSum();
      merged.push_back(b.add(first, right.takeSum()));
      continue;
    }
    Values centres{left.take(), right.take()};
    Value centre = chooseCentre(b, centres, {left.mass, right.mass}, element);
    merged.push_back(centre);
    Values sums = left.takeSums(b.sub(centres[0], centre), moment.hasSquare());
    for (auto [own, other] :
         llvm::zip(sums, right.takeSums(b.sub(centres[1], centre),
                                        moment.hasSquare())))
      merged.push_back(b.add(own, other));
  }
  if (hasRate)
    merged.push_back(rate);
  return merged;
}

/// The rate is part of the state, since a combination sees nothing else.
Monoid MomentsOp::getMonoid() {
  Type type = getScore().getType();
  Monoid monoid;
  monoid.identity.assign(getNumResults(), FloatAttr::get(type, 0.0));
  monoid.identity.front() = FloatAttr::get(type, -INFINITY);
  if (getRate())
    monoid.identity.back() = monoid.identity.front();
  monoid.combine = [moments = getMoments(), hasRate = getRate() != nullptr,
                    hides = getHides(), type](CodeBuilder &b, const Values &lhs,
                                              const Values &rhs) {
    return merge(b, lhs, rhs, moments, hasRate, hides, type);
  };
  monoid.drifts = true;
  return monoid;
}
