#include "Launch/Instance.h"

#include "Decompose/TopK.h"
#include "Launch/Ranges.h"
#include "Support/Slices.h"
#include "softmax/Dialect/Masks.h"
#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

#include <list>

using namespace mlir;
using namespace mlir::softmax;

Instance::Instance(Instance &parent, unsigned axis, Value meaning)
    : b(parent.b), rows(parent.rows), parent(&parent) {
  bind(axis, meaning);
}

void Instance::bind(unsigned axis, Value meaning) {
  bound = bound | AxisSet::of(axis);
  axes[axis] = meaning;
}

Instance &Instance::getOwner(AxisSet used) {
  return parent && (used & bound).empty() ? parent->getOwner(used) : *this;
}

Value Instance::get(Value value) {
  if (value.getParentBlock() != rows.kernel.getBody())
    return value;
  Instance &owner = getOwner(rows.analysis.axesOf(value));
  if (Value copy = owner.known.lookup(value))
    return copy;
  ++getRoot().built;
  Value copy = owner.build(value);
  return owner.known[value] = copy;
}

Value Instance::build(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    unsigned number = argument.getArgNumber(), count = rows.kernel.getNumAxes();
    return number < count ? axes[number] : load(number - count);
  }
  auto result = cast<OpResult>(value);
  if (auto detach = dyn_cast<DetachOp>(result.getOwner()))
    return get(detach.getValue());
  auto collective = dyn_cast<CollectiveOpInterface>(result.getOwner());
  if (!collective)
    return copyElementwise(result);
  if (isExhausted())
    return b.constant(b.getZeroAttr(value.getType()));
  if (auto pick = dyn_cast<PickOp>(*collective))
    return buildPick(pick);
  if (isa<TopKOp>(*collective))
    return readRanked(result);
  unsigned axis = positionOf(collective.getAxis());
  if (rows.roles.product && rows.roles.product->depths.contains(axis))
    return buildReduction(collective, nullptr)[result.getResultNumber()];
  Instance inner(*this, axis, buildSerialRange(b, rows, axis, true));
  if (!isa<ThresholdOp, SearchOp>(*collective))
    return inner.buildReduction(collective, result).back();
  for (auto [each, copy] :
       llvm::zip(collective->getResults(), inner.buildRounds(collective)))
    known[each] = copy;
  return known[value];
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

Values Instance::getIndices(unsigned buffer) {
  Values indices;
  for (AffineExpr index : rows.kernel.getMap(buffer).getResults()) {
    if (isa<AffineConstantExpr>(index)) {
      indices.push_back(b.index(0));
      continue;
    }
    auto division = dyn_cast<AffineBinaryOpExpr>(index);
    unsigned axis =
        cast<AffineDimExpr>(division ? division.getLHS() : index).getPosition();
    indices.push_back(b.mul(
        getAxis(axis), axis == rows.roles.rowAxis ? rows.schedule.fold : 1));
    if (division)
      indices.back() = b.div(
          indices.back(),
          rows.kernel.getDivisors()[cast<AffineSymbolExpr>(division.getRHS())
                                        .getPosition()]);
  }
  return indices;
}

/// The axis along which a buffer is prefetched, and how far. Rows look past the
/// next block, whose max is read in one burst.
static std::optional<std::pair<unsigned, int64_t>>
findPrefetch(const RowSpace &rows, unsigned buffer) {
  const Schedule &s = rows.schedule;
  unsigned rowAxis = *rows.roles.rowAxis;
  AffineMap map = rows.kernel.getMap(buffer);
  bool isOutput = buffer >= rows.kernel.getInputs().size();
  if (!s.overlap || rows.roles.tilesProducts || s.usesTensorCores() ||
      s.fold > 1 || (isOutput && s.nontemporal) ||
      !map.getResultPosition(getAffineDimExpr(rowAxis, map.getContext())))
    return std::nullopt;
  if (rows.roles.product)
    return {{rowAxis, std::min<int64_t>(s.block, 32)}};
  if (!(AxisSet::of(map) == (rows.roles.batchAxes | AxisSet::of(rowAxis))))
    return std::nullopt;
  if (s.isAcross())
    return {{s.across, 2 * s.width}};
  return {{rowAxis, std::clamp<int64_t>(s.block, 1024, 4096) + 1024}};
}

template <typename Access>
void Instance::addHints(Access access, unsigned buffer) {
  int64_t bytes = getByteSize(access.getBuffer().getType().getElementType());
  if (rows.isAligned(buffer))
    access.setAlignment(bytes *
                        (rows.schedule.usesTensorCores()
                             ? getAlignedElements(*rows.roles.product, buffer)
                             : rows.schedule.getAlignmentUnit()));
  if (parent || !rows.roles.rowAxis)
    return;
  if (auto prefetch = findPrefetch(rows, buffer))
    access.setAhead(llvm::map_to_vector(
        rows.kernel.getMap(buffer).getResults(), [&](AffineExpr index) {
          return index == b.getAffineDimExpr(prefetch->first) ? prefetch->second
                                                              : 0;
        }));
}

/// A shifted load also reads elements of other threads, which those would be
/// writing. Only an output that is misaligned too can be such an input.
static bool mayBeAnOutput(const RowSpace &rows, Type element) {
  unsigned buffer = rows.kernel.getInputs().size();
  return llvm::any_of(rows.kernel.getOutputs(), [&](Value output) {
    unsigned own = buffer++;
    return !rows.isAligned(own) &&
           rows.kernel.getMap(own).isFunctionOfDim(*rows.roles.rowAxis) &&
           getByteSize(getElementTypeOrSelf(output)) == getByteSize(element);
  });
}

Value Instance::load(unsigned input) {
  bool isShared =
      leader && llvm::is_contained(rows.roles.product->sharedInputs, input);
  Value condition;
  for (unsigned axis : AxisSet::of(rows.kernel.getMap(input)).list())
    condition = b.both(condition, getOwner(AxisSet::of(axis)).isReadable);
  auto load = LoadOp::create(b, rows.kernel.getBuffer(input),
                             (isShared ? leader : this)->getIndices(input));
  addHints(load, input);
  if (condition && !isConstantIntValue(condition, -1))
    load.getConditionMutable().assign(condition);
  // A shuffle moves whole words.
  Type type = load.getType();
  load.setShifted(
      !parent && shiftsLoads(rows.schedule) && rows.findLeadBuffer() &&
      !rows.isAligned(input) && rows.liesInRows(input) &&
      rows.isContiguous(input, *rows.roles.rowAxis) && !type.isIndex() &&
      rows.schedule.width * getByteSize(type) >= 4 &&
      !mayBeAnOutput(rows, type));
  return load;
}

StoreOp Instance::store(unsigned output, Value value) {
  unsigned buffer = rows.kernel.getInputs().size() + output;
  auto store = StoreOp::create(b, value, rows.kernel.getBuffer(buffer),
                               getIndices(buffer));
  addHints(store, buffer);
  store.setNontemporal(rows.schedule.nontemporal);
  return store;
}

std::optional<ProductTerm> Instance::findProduct(const Addition &addition) {
  unsigned query = *rows.roles.product->query;
  std::optional<ProductTerm> term = ProductTerm::match(addition.term);
  if (!term || !addition.summed.contains(query) || !addition.scattered.empty())
    return std::nullopt;
  // One factor is as the scores are, and the other a vector for each query.
  AxisSet vectors = rows.roles.product->getVectorAxes();
  auto isMatrixProduct = [&](Value score, Value vector) {
    AxisSet own = rows.analysis.axesOf(score),
            other = rows.analysis.axesOf(vector);
    AxisSet swept = AxisSet::of(*rows.roles.rowAxis);
    return own.contains(swept | AxisSet::of(query)) &&
           (own & vectors).empty() &&
           (!term->where || own.contains(rows.analysis.axesOf(term->where))) &&
           !other.contains(swept) && !(other & vectors).empty();
  };
  return isMatrixProduct(term->lhs, term->rhs) ||
                 isMatrixProduct(term->rhs, term->lhs)
             ? term
             : std::nullopt;
}

/// An index that is out of range becomes 0, where its term is 0.
void Instance::add(const Addition &addition) {
  std::list<Instance> places;
  Instance *place = this;
  for (auto [axis, original] : addition.scattered) {
    Value index = get(original);
    place = &places.emplace_back(
        *place, axis, b.select(isInRange(axis, index), index, b.index(0)));
  }
  std::optional<ProductTerm> term = findProduct(addition);
  StoreOp store =
      place->store(addition.output,
                   term ? contract(*term, getAxis(*rows.roles.product->query))
                        : place->get(addition.term));
  store.setAdds(true);
  store.setNontemporal(false);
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

/// Whether it is a sum of an online op, but for a factor or a special case.
/// Such a value is not exact, so neither need a quotient by it be.
static bool isDenominator(Value value, int depth = 3) {
  Operation *op = value.getDefiningOp();
  if (auto online = dyn_cast_or_null<OnlineOp>(op))
    return value != online.getMax();
  return depth > 0 && isa_and_nonnull<arith::MulFOp, arith::SelectOp>(op) &&
         llvm::any_of(op->getOperands(), [&](Value operand) {
           return isDenominator(operand, depth - 1);
         });
}

/// Whether `op` rounds a multiple of an exponential that is itself only as
/// precise as that result needs.
static bool roundsProbability(Operation *op) {
  auto product = isa<arith::TruncFOp>(op)
                     ? op->getOperand(0).getDefiningOp<arith::MulFOp>()
                     : nullptr;
  auto split = product ? product.getLhs().getDefiningOp<SplitExpOp>() : nullptr;
  return split && split.getBits();
}

Value Instance::copyElementwise(OpResult result) {
  Operation *op = result.getOwner();
  Values operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value operand) { return get(operand); });
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
    operands[1] = makeDivisorHarmless(b, op, operands[0], operands[1]);

  bool isDivision = isa<arith::DivFOp>(op);
  // Tiles across rows have no registers to spare for a quick quotient's
  // scaling.
  bool isLoose =
      isDivision ? !rows.schedule.isAcross() && isDenominator(op->getOperand(1))
                 : roundsProbability(op);
  auto flags = isLoose ? arith::FastMathFlags::afn : arith::FastMathFlags::none;

  // A thread has dozens of a row's sums, and a division takes ten instructions.
  if (isDivision && rows.schedule.usesTensorCores() &&
      !rows.analysis.axesOf(op->getOperand(1))
           .contains(rows.analysis.axesOf(op)) &&
      rows.analysis.sweepsBefore(op->getOperand(1), *rows.roles.rowAxis) > 0)
    return b.mul(operands[0],
                 arith::DivFOp::create(b, b.real(1, result.getType()),
                                       operands[1], flags));

  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  // A front end's promise of no infinities would break masked rows, and a
  // contraction would show the exp another score than the max saw.
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(flagged.getFastMathAttrName(),
                  b.getAttr<arith::FastMathFlagsAttr>(flags));
  for (auto [original, copied] :
       llvm::zip(op->getResults(), copy->getResults()))
    known[original] = copied;
  return copy->getResult(result.getResultNumber());
}

//===----------------------------------------------------------------------===//
// Collectives
//===----------------------------------------------------------------------===//

void Instance::reduce(Operation *collective) {
  auto topK = dyn_cast<TopKOp>(collective);
  Values copies = topK ? buildLists(topK)
                  : isa<ThresholdOp, SearchOp>(collective)
                      ? buildRounds(collective)
                      : buildReduction(collective, nullptr);
  for (auto [result, copy] : llvm::zip(collective->getResults(), copies))
    (topK ? lists : known)[result] = copy;
}

Value Instance::contract(const ProductTerm &term, Value axis) {
  Value lhs = get(term.lhs), rhs = get(term.rhs);
  return ContractOp::create(b, lhs, rhs, axis,
                            term.where ? get(term.where) : Value());
}

/// With `only`, that result is the one that is needed, and comes last.
Values Instance::buildReduction(Operation *op, Value only) {
  Value axis = getAxis(positionOf(cast<CollectiveOpInterface>(op).getAxis()));
  if (auto online = dyn_cast<OnlineOp>(op))
    return buildOnline(online, only);
  auto reduce = dyn_cast<ReduceOp>(op);
  if (reduce && reduce.getKind() == ReduceKind::ArgMax) {
    auto pair = ArgMaxOp::create(b, get(reduce.getValue()), axis);
    Value none = b.constant(pair.getMonoid().identity.back());
    return {
        b.select(b.equal(pair.getIndex(), none), b.index(-1), pair.getIndex())};
  }
  if (auto term = ProductTerm::match(op); term && reduce)
    return {contract(*term, axis)};
  Values operands = llvm::map_to_vector<4>(
      op->getOperands(), [&](Value operand) { return get(operand); });
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  if (only)
    return {copy->getResult(cast<OpResult>(only).getResultNumber())};
  return Values(copy->getResults());
}

Values Instance::buildOnline(OnlineOp op, Value only) {
  Value axis = get(op.getAxis()), score = get(op.getScore());
  if (only == op.getMax())
    return {ReduceOp::create(b, ReduceKind::Max, score, axis)};
  AxisSet scoreAxes = rows.analysis.axesOf(op.getScore());
  Values weights;
  bool hasVector = false;
  for (auto [weight, sum] : llvm::zip(op.getWeights(), op.getSums())) {
    if (only && sum != only)
      continue;
    weights.push_back(get(weight));
    hasVector |= !scoreAxes.contains(rows.analysis.axesOf(weight));
  }
  if (hasVector || op->hasAttr(OnlineOp::kHides))
    score = applyAddedMasks(b, score);
  auto copy = OnlineOp::create(b, score, weights, axis);
  copy->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  if (op.getBlock() || rows.schedule.blocked)
    copy.setBlock(getRange(axis).getTiling().getFields().block);
  // The values of keys that are masked may be anything, as in a cache.
  if (hasVector)
    copy->setAttr(OnlineOp::kHides, b.getUnitAttr());

  Values results(copy.getResults());
  Type type = score.getType();
  if (copy.hasUnitWeights())
    return results;
  // A lone sum moves into the loop of its weight's axis, and its max with it.
  Value max = only && hasVector ? get(op.getMax()) : copy.getMax();
  for (Value &sum : llvm::drop_begin(results))
    sum = b.select(b.equal(max, b.real(-INFINITY, type)), b.real(0, type), sum);
  return results;
}

Value Instance::isInRange(unsigned axis, Value index) {
  return b.both(b.less(b.index(-1), index), b.less(index, rows.extents[axis]));
}

Value Instance::buildPick(PickOp pick) {
  unsigned axis = positionOf(pick.getAxis());
  Value extent = rows.extents[axis], index = get(pick.getIndex());
  Value inRange = isInRange(axis, index);
  Instance there(*this, axis, b.select(inRange, index, b.index(0)));
  // A product's plan has made sure of it.
  if (!rows.roles.product)
    there.isReadable = b.less(b.index(0), extent);
  Value picked = there.get(pick.getValue());
  Type type = pick.getType();
  return b.select(inRange, picked,
                  isa<FloatType>(type) ? b.real(NAN, type)
                                       : b.integer(0, type));
}

Values Instance::runRounds(Value axis, Value key, Value weight,
                           function_ref<Values(const Rounds &)> run,
                           function_ref<void(Weighted &)> adapt) {
  auto readIn = [&](Instance &instance) {
    Weighted terms{instance.get(axis), instance.get(key), instance.get(weight)};
    if (adapt)
      adapt(terms);
    return terms;
  };
  auto read = [&](Value range) {
    Instance round(*this, positionOf(axis), range);
    return readIn(round);
  };
  // The first reading builds what all rounds share, in front of them.
  return run({readIn(*this), read, !parent && hasUniformRounds(rows.schedule)});
}

Values Instance::buildRounds(Operation *op) {
  if (auto search = dyn_cast<SearchOp>(op))
    return runRounds(search.getAxis(), search.getWeight(), search.getWeight(),
                     [&](const Rounds &rounds) {
                       return rounds.search(b, get(search.getAmount()),
                                            search.getShare());
                     });
  auto threshold = cast<ThresholdOp>(op);
  return runRounds(threshold.getAxis(), threshold.getKey(),
                   threshold.getWeight(), [&](const Rounds &rounds) {
                     return rounds.findThreshold(
                         b, get(threshold.getAmount()), threshold.getShare(),
                         !threshold.getIndex().use_empty());
                   });
}

static Value countRanks(CodeBuilder &b, const RowSpace &rows, TopKOp op) {
  return b.max(rows.extents[positionOf(op.getRank())], b.index(1));
}

/// The last of the best values, with NaN taken for +inf.
Value Instance::findFloor(TopKOp op, Value count) {
  Type type = op.getValue().getType();
  Value amount = b.fold<arith::SIToFPOp>(
      type, b.fold<arith::IndexCastOp>(b.getI32Type(), count));
  auto run = [&](const Rounds &rounds) {
    return rounds.findThreshold(b, amount, /*isShare=*/false,
                                /*needsIndex=*/false);
  };
  auto adapt = [&](Weighted &terms) {
    Value top = b.real(INFINITY, type);
    terms.key = b.select(b.less(terms.key, top), terms.key, top);
    terms.weight = b.real(1, type);
  };
  return runRounds(op.getAxis(), op.getValue(), op.getValue(), run, adapt)[0];
}

/// An extent that is not constant may be the lesser of a constant and another.
static int64_t findMostRanks(Value extent) {
  if (auto min = extent.getDefiningOp<arith::MinSIOp>())
    extent = min.getRhs();
  return std::clamp<int64_t>(getConstantIntValue(extent).value_or(kMaxTopK), 1,
                             kMaxTopK);
}

/// A sorted list serves a few ranks. For more, most of the time would go into
/// moving entries that later ones push out, so the last is found first.
Values Instance::buildLists(TopKOp op) {
  Value count = countRanks(b, rows, op), value = get(op.getValue());
  int64_t capacity = findMostRanks(rows.extents[positionOf(op.getRank())]);
  const Schedule &s = rows.schedule;
  Value floor;
  if (!parent && hasUniformRounds(s) &&
      capacity > countFewRanks(getTiling(get(op.getAxis()))))
    floor = findFloor(op, count);
  Values both;
  for (Type type : op.getResultTypes())
    both.push_back(memref::AllocaOp::create(b, MemRefType::get(capacity, type),
                                            b.getI64IntegerAttr(64)));
  OfferOp::create(b, value, get(op.getAxis()), both[0], both[1], count, floor,
                  Value(), floor != nullptr);
  return both;
}

/// `roots`, and the ops of their block that need them. A reduction among those
/// brings its range along.
static DenseSet<Operation *> findDependents(ArrayRef<Operation *> roots) {
  Block *block = roots.front()->getBlock();
  SetVector<Operation *> found(llvm::from_range, roots);
  for (size_t next = 0; next < found.size(); ++next) {
    Operation *op = found[next];
    if (auto reduction = dyn_cast<ReductionOpInterface>(op))
      found.insert(reduction.getAxis().getDefiningOp());
    for (Operation *user : op->getUsers())
      found.insert(block->findAncestorOpInBlock(*user));
  }
  return {found.begin(), found.end()};
}

Value Instance::readRanked(OpResult result) {
  auto op = cast<TopKOp>(result.getOwner());
  unsigned rank = positionOf(op.getRank()), axis = positionOf(op.getAxis());
  Instance &owner = getOwner(rows.analysis.axesOf(result) - AxisSet::of(rank));
  if (!owner.lists.contains(result)) {
    // The region gives each instance lists of its own. What it shares with the
    // rest of the program is built in front of it.
    Instance inner(owner, axis, buildSerialRange(b, rows, axis, true));
    Operation *range = inner.axes[axis].getDefiningOp();
    Values both = inner.buildLists(op);
    auto region = scf::ExecuteRegionOp::create(b, ValueRange(both).getTypes());
    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&region.getRegion());
    DenseSet<Operation *> inside = findDependents(
        {range, both[0].getDefiningOp(), both[1].getDefiningOp()});
    for (Operation &each : llvm::make_early_inc_range(
             llvm::make_range(range->getIterator(), region->getIterator())))
      if (inside.contains(&each))
        each.moveBefore(body, body->end());
    scf::YieldOp::create(b, both);
    for (auto [each, list] : llvm::zip(op.getResults(), region.getResults()))
      owner.lists[each] = list;
  }
  // A tile past the last rank reads the last.
  Value last = b.add(countRanks(b, rows, op), -1);
  return memref::LoadOp::create(b, owner.lists.lookup(result),
                                b.min(getAxis(rank), last));
}
