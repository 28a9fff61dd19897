// A kernel as its definition reads: a table for each collective, over the axes
// along which it varies. An element-wise op is computed again wherever it is
// needed, unless that would repeat it along a further axis.

#include "Stages.h"

#include "softmax/Dialect/AxisAnalysis.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

using Float = arith::CmpFPredicate;
using Integer = arith::CmpIPredicate;

namespace {
/// An instance of the kernel: an index for each axis that matters.
struct Point {
  std::array<Value, kMaxAxes> indices;

  Point with(Value axis, Value index) const {
    Point moved = *this;
    moved.indices[positionOf(axis)] = index;
    return moved;
  }
};

/// A value with its index, as `argmax` and `top_k` order them.
struct Entry {
  Value value, index;
};

class KernelLoops {
public:
  explicit KernelLoops(KernelOp kernel)
      : kernel(kernel), analysis(kernel), b(kernel.getLoc(), kernel) {}
  void run();

private:
  Value evaluate(Value value, const Point &point);
  Value evaluate(Value value, const Point &point, IRMapping &known);
  Value readInput(unsigned input, const Point &point);
  Value buildOutput(unsigned output);
  bool isBroadcast(Value value) const;

  void lowerCollective(Operation *op);
  void tabulate(Value result, function_ref<Value(const Point &)> element);
  Value reduce(ReduceKind kind, Value value, Value axis, const Point &point);
  Value sum(Operation *op, Type type, function_ref<Value(Value)> term);
  Value sumUnderMax(OnlineOp online, Value weight, const Point &point);
  Value pick(Value value, Value axis, Value index, const Point &point);
  Value precedes(Entry first, Entry second);
  Entry findNext(Value value, Value axis, Entry last, const Point &point);
  Value rank(TopKOp topK);
  Value weighAbove(ThresholdOp op, Float relation, Value key,
                   const Point &point);
  Value findAmount(ThresholdOp op, const Point &point);
  Value findThreshold(ThresholdOp op, const Point &point);
  Value walkUntil(Value axis, Value start, Float relation, Value amount,
                  function_ref<Value(Value)> weigh);

  Entry beforeAll(Type type) { return {b.missing(type), b.index(-1)}; }
  Value extentOf(Value axis) { return kernel.getExtents()[positionOf(axis)]; }
  SmallVector<Value> extentsOf(AxisSet axes);

  KernelOp kernel;
  AxisAnalysis analysis;
  LoopBuilder b;
  DenseMap<Value, Value> tables;
};
} // namespace

static Point pointAt(AxisSet axes, ValueRange indices) {
  Point point;
  for (auto [axis, index] : llvm::zip(axes.list(), indices))
    point.indices[axis] = index;
  return point;
}

static SmallVector<Value> indicesOf(const Point &point, AxisSet axes) {
  return llvm::map_to_vector(
      axes.list(), [&](unsigned axis) { return point.indices[axis]; });
}

SmallVector<Value> KernelLoops::extentsOf(AxisSet axes) {
  return llvm::map_to_vector(
      axes.list(), [&](unsigned axis) { return kernel.getExtents()[axis]; });
}

Value KernelLoops::readInput(unsigned input, const Point &point) {
  auto along = [&](AffineExpr axis) {
    return point.indices[cast<AffineDimExpr>(axis).getPosition()];
  };
  SmallVector<Value> indices;
  for (AffineExpr index : kernel.getMap(input).getResults()) {
    if (auto division = dyn_cast<AffineBinaryOpExpr>(index)) {
      auto divisor = cast<AffineSymbolExpr>(division.getRHS());
      indices.push_back(
          b.make<arith::DivUIOp>(along(division.getLHS()),
                                 kernel.getDivisors()[divisor.getPosition()]));
    } else {
      indices.push_back(isa<AffineDimExpr>(index) ? along(index) : b.index(0));
    }
  }
  return b.at(kernel.getInputs()[input], indices);
}

Value KernelLoops::evaluate(Value value, const Point &point) {
  IRMapping known;
  return evaluate(value, point, known);
}

Value KernelLoops::evaluate(Value value, const Point &point, IRMapping &known) {
  if (value.getParentBlock() != kernel.getBody() || known.contains(value))
    return known.lookupOrDefault(value);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    unsigned position = argument.getArgNumber(), axes = kernel.getNumAxes();
    known.map(value, position < axes ? point.indices[position]
                                     : readInput(position - axes, point));
  } else if (Value table = tables.lookup(value)) {
    known.map(value, b.at(table, indicesOf(point, analysis.axesOf(value))));
  } else {
    for (Value operand : value.getDefiningOp()->getOperands())
      evaluate(operand, point, known);
    b.clone(*value.getDefiningOp(), known);
  }
  return known.lookup(value);
}

void KernelLoops::tabulate(Value result,
                           function_ref<Value(const Point &)> element) {
  AxisSet axes = analysis.axesOf(result);
  Value table =
      b.tabulate(getAsOpFoldResult(extentsOf(axes)), result.getType(),
                 [&](ValueRange at) { return element(pointAt(axes, at)); });
  tables[result] = table;
}

/// The addition takes over the marks that the collective `op` has for `widen`.
Value KernelLoops::sum(Operation *op, Type type,
                       function_ref<Value(Value)> term) {
  Value extent = extentOf(cast<CollectiveOpInterface>(op).getAxis());
  return b.fold(extent, b.number(0, type), [&](ValueRange at, ValueRange old) {
    Value next = b.add(old[0], term(at[0]));
    next.getDefiningOp()->setDiscardableAttrs(
        op->getDiscardableAttrDictionary());
    return SmallVector<Value>{next};
  })[0];
}

/// The result of reducing nothing, and how two values combine.
static std::pair<TypedAttr, arith::AtomicRMWKind>
describeReduction(ReduceKind kind, Type type) {
  using Combine = arith::AtomicRMWKind;
  if (isa<FloatType>(type)) {
    bool isMax = kind == ReduceKind::Max;
    return {FloatAttr::get(type, isMax ? -kInfinity : kInfinity),
            isMax ? Combine::maximumf : Combine::minimumf};
  }
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto start = [&](const APInt &value) {
    return IntegerAttr::get(type, value);
  };
  switch (kind) {
  case ReduceKind::Max:
    return {start(APInt::getSignedMinValue(bits)), Combine::maxs};
  case ReduceKind::Min:
    return {start(APInt::getSignedMaxValue(bits)), Combine::mins};
  case ReduceKind::And:
    return {start(APInt::getAllOnes(bits)), Combine::andi};
  case ReduceKind::Or:
    return {start(APInt::getZero(bits)), Combine::ori};
  default:
    return {start(APInt::getZero(bits)), Combine::addi};
  }
}

Value KernelLoops::reduce(ReduceKind kind, Value value, Value axis,
                          const Point &point) {
  auto term = [&](Value j) { return evaluate(value, point.with(axis, j)); };
  if (kind == ReduceKind::ArgMax)
    return findNext(value, axis, beforeAll(value.getType()), point).index;
  auto reduction = describeReduction(kind, value.getType());
  return b.fold(extentOf(axis), b.make<arith::ConstantOp>(reduction.first),
                [&](ValueRange at, ValueRange old) {
                  return SmallVector<Value>{arith::getReductionOp(
                      reduction.second, b, b.getLoc(), old[0], term(at[0]))};
                })[0];
}

Value KernelLoops::sumUnderMax(OnlineOp online, Value weight,
                               const Point &point) {
  Value max = evaluate(online.getMax(), point);
  Type type = max.getType();
  Value total = sum(online, type, [&](Value j) {
    Point here = point.with(online.getAxis(), j);
    Value score = evaluate(online.getScore(), here);
    Value isInfinite = b.compare(Float::OEQ, score, b.number(kInfinity, type));
    Value exp = b.make<math::ExpOp>(b.subtract(score, max));
    return b.multiply(evaluate(weight, here), b.select(isInfinite, score, exp));
  });
  Value masked = b.compare(Float::OEQ, max, b.number(-kInfinity, type));
  return b.select(masked, b.number(0, type), total);
}

Value KernelLoops::pick(Value value, Value axis, Value index,
                        const Point &point) {
  return b.unless(b.compare(Integer::uge, index, extentOf(axis)),
                  b.missing(value.getType()), [&] {
                    return SmallVector<Value>{
                        evaluate(value, point.with(axis, index))};
                  })[0];
}

/// NaN is the largest, and ties go to the lower index.
Value KernelLoops::precedes(Entry first, Entry second) {
  Value firstIsNaN = b.isNaN(first.value), secondIsNaN = b.isNaN(second.value);
  Value bothNaN = b.make<arith::AndIOp>(firstIsNaN, secondIsNaN);
  Value tie = b.make<arith::OrIOp>(
      bothNaN, b.compare(Float::OEQ, first.value, second.value));
  Value larger = b.make<arith::OrIOp>(
      firstIsNaN, b.compare(Float::OGT, first.value, second.value));
  return b.select(tie, b.compare(Integer::slt, first.index, second.index),
                  larger);
}

/// The first entry of a row that comes after `last`. With none its index is -1.
Entry KernelLoops::findNext(Value value, Value axis, Entry last,
                            const Point &point) {
  Value none = b.index(-1);
  SmallVector<Value> found = b.fold(
      extentOf(axis), {last.value, none}, [&](ValueRange at, ValueRange best) {
        Entry here{evaluate(value, point.with(axis, at[0])), at[0]};
        Value isFirst = b.compare(Integer::eq, best[1], none);
        Value better =
            b.make<arith::OrIOp>(isFirst, precedes(here, {best[0], best[1]}));
        Value take = b.make<arith::AndIOp>(better, precedes(last, here));
        return SmallVector<Value>{b.select(take, here.value, best[0]),
                                  b.select(take, here.index, best[1])};
      });
  return {found[0], found[1]};
}

/// The table of indices, by selection: one scan of the row for each rank.
Value KernelLoops::rank(TopKOp topK) {
  AxisSet axes = analysis.axesOf(topK.getIndex());
  AxisSet rows = axes - AxisSet::of(positionOf(topK.getRank()));
  Value empty = tensor::EmptyOp::create(b, getAsOpFoldResult(extentsOf(axes)),
                                        b.getIndexType());
  return b.fold(extentsOf(rows), empty, [&](ValueRange at, ValueRange table) {
    Point row = pointAt(rows, at);
    Entry start = beforeAll(topK.getValue().getType());
    SmallVector<Value> filled =
        b.fold(extentOf(topK.getRank()), {table[0], start.value, start.index},
               [&](ValueRange r, ValueRange state) {
                 Entry next = findNext(topK.getValue(), topK.getAxis(),
                                       {state[1], state[2]}, row);
                 Value written = b.make<tensor::InsertOp>(
                     next.index, state[0],
                     indicesOf(row.with(topK.getRank(), r[0]), axes));
                 return SmallVector<Value>{written, next.value, next.index};
               });
    return SmallVector<Value>{filled[0]};
  })[0];
}

Value KernelLoops::weighAbove(ThresholdOp op, Float relation, Value key,
                              const Point &point) {
  return sum(op, key.getType(), [&](Value j) {
    Point here = point.with(op.getAxis(), j);
    return b.select(b.compare(relation, evaluate(op.getKey(), here), key),
                    evaluate(op.getWeight(), here), b.number(0, key.getType()));
  });
}

Value KernelLoops::findAmount(ThresholdOp op, const Point &point) {
  Value amount = evaluate(op.getAmount(), point);
  if (!op.getShare())
    return amount;
  Type type = amount.getType();
  Value total = weighAbove(op, Float::OGT, b.number(-kInfinity, type), point);
  return b.select(b.compare(Float::OLT, amount, b.number(1, type)),
                  b.multiply(amount, total), b.number(kInfinity, type));
}

/// Tries each key that lies between the largest that reached the amount and the
/// least that did not. In a scrambled order, few do.
Value KernelLoops::findThreshold(ThresholdOp op, const Point &point) {
  constexpr int64_t kPrime = 2654435761;
  Value amount = findAmount(op, point), length = extentOf(op.getAxis());
  Type type = amount.getType();
  auto tryKey = [&](ValueRange at, ValueRange bounds) {
    Value j = b.make<arith::RemUIOp>(
        b.make<arith::MulIOp>(at[0], b.index(kPrime)), length);
    Value key = evaluate(op.getKey(), point.with(op.getAxis(), j));
    Value isOutside =
        b.make<arith::OrIOp>(b.compare(Float::ULE, key, bounds[0]),
                             b.compare(Float::OGE, key, bounds[1]));
    return b.unless(isOutside, bounds, [&] {
      Value weight = weighAbove(op, Float::OGE, key, point);
      Value reaches = b.make<arith::AndIOp>(
          b.compare(Float::OGE, weight, amount),
          b.compare(Float::OGT, weight, b.number(0, type)));
      return SmallVector<Value>{b.select(reaches, key, bounds[0]),
                                b.select(reaches, bounds[1], key)};
    });
  };
  return b.fold(length, {b.number(-kInfinity, type), b.missing(type)},
                tryKey)[0];
}

/// The last index with a positive weight, up to the one that gives the running
/// sum that relation to `amount`. With none it is -1.
Value KernelLoops::walkUntil(Value axis, Value start, Float relation,
                             Value amount, function_ref<Value(Value)> weigh) {
  Value none = b.index(-1);
  auto step = [&](ValueRange at, ValueRange state) {
    Value weight = b.toF64(weigh(at[0]));
    Value hasEnded =
        b.make<arith::AndIOp>(b.compare(Integer::ne, state[0], none),
                              b.compare(relation, state[1], b.toF64(amount)));
    Value isPassed = b.make<arith::OrIOp>(
        hasEnded, b.compare(Float::ULE, weight, b.number(0)));
    return SmallVector<Value>{
        b.select(isPassed, state[0], at[0]),
        b.select(isPassed, state[1], b.add(state[1], weight))};
  };
  return b.fold(extentOf(axis), {none, b.toF64(start)}, step)[0];
}

void KernelLoops::lowerCollective(Operation *any) {
  if (auto op = dyn_cast<ReduceOp>(any)) {
    tabulate(op, [&](const Point &point) {
      if (op.getKind() != ReduceKind::Add || !isa<FloatType>(op.getType()))
        return reduce(op.getKind(), op.getValue(), op.getAxis(), point);
      return sum(op, op.getType(), [&](Value j) {
        return evaluate(op.getValue(), point.with(op.getAxis(), j));
      });
    });
  } else if (auto op = dyn_cast<PickOp>(any)) {
    tabulate(op, [&](const Point &point) {
      return pick(op.getValue(), op.getAxis(), evaluate(op.getIndex(), point),
                  point);
    });
  } else if (auto op = dyn_cast<OnlineOp>(any)) {
    tabulate(op.getMax(), [&](const Point &point) {
      return reduce(ReduceKind::Max, op.getScore(), op.getAxis(), point);
    });
    for (unsigned k = 0; k < op.getWeights().size(); ++k)
      tabulate(op.getSums()[k], [&](const Point &point) {
        return sumUnderMax(op, op.getWeights()[k], point);
      });
  } else if (auto topK = dyn_cast<TopKOp>(any)) {
    Value indices = rank(topK);
    tables[topK.getIndex()] = indices;
    tabulate(topK.getLargest(), [&](const Point &point) {
      return pick(topK.getValue(), topK.getAxis(),
                  evaluate(topK.getIndex(), point), point);
    });
  } else if (auto op = dyn_cast<ThresholdOp>(any)) {
    tabulate(op.getValue(),
             [&](const Point &point) { return findThreshold(op, point); });
    tabulate(op.getIndex(), [&](const Point &point) {
      Value key = evaluate(op.getValue(), point);
      Value last = walkUntil(
          op.getAxis(), weighAbove(op, Float::OGT, key, point), Float::OGE,
          findAmount(op, point), [&](Value j) {
            Point here = point.with(op.getAxis(), j);
            return b.select(
                b.compare(Float::OEQ, evaluate(op.getKey(), here), key),
                evaluate(op.getWeight(), here), b.number(0, key.getType()));
          });
      return b.select(
          b.compare(Float::OEQ, key, b.number(-kInfinity, key.getType())),
          b.index(INT64_MAX), last);
    });
  } else if (auto op = dyn_cast<SearchOp>(any)) {
    auto weigh = [&](const Point &point, Value j) {
      return evaluate(op.getWeight(), point.with(op.getAxis(), j));
    };
    tabulate(op.getTotal(), [&](const Point &point) {
      return sum(op, op.getTotal().getType(),
                 [&](Value j) { return weigh(point, j); });
    });
    tabulate(op.getIndex(), [&](const Point &point) {
      Value amount = evaluate(op.getAmount(), point);
      if (op.getShare())
        amount = b.multiply(amount, evaluate(op.getTotal(), point));
      return walkUntil(op.getAxis(), b.number(0), Float::OGT, amount,
                       [&](Value j) { return weigh(point, j); });
    });
  } else {
    llvm::report_fatal_error("'" + any->getName().getStringRef() +
                             "' has no reference");
  }
}

Value KernelLoops::buildOutput(unsigned output) {
  Value destination = kernel.getOutputs()[output];
  return b.tabulate(tensor::getMixedSizes(b, b.getLoc(), destination),
                    getElementTypeOrSelf(destination), [&](ValueRange at) {
                      Point point;
                      for (auto [index, value] : llvm::zip(
                               kernel.getOutputMap(output).getResults(), at))
                        if (auto axis = dyn_cast<AffineDimExpr>(index))
                          point.indices[axis.getPosition()] = value;
                      return evaluate(kernel.getYielded()[output], point);
                    });
}

bool KernelLoops::isBroadcast(Value value) const {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return user->getNumResults() == 1 &&
           !(analysis.axesOf(user->getResult(0)) - analysis.axesOf(value))
                .empty();
  });
}

void KernelLoops::run() {
  for (Operation &op : kernel.getBody()->without_terminator()) {
    if (isa<CollectiveOpInterface>(op)) {
      lowerCollective(&op);
      continue;
    }
    for (Value result : op.getResults())
      if (isa<FloatType>(result.getType()) &&
          !analysis.axesOf(result).empty() && isBroadcast(result))
        tabulate(result,
                 [&](const Point &point) { return evaluate(result, point); });
  }
  for (OpResult result : kernel.getResults())
    result.replaceAllUsesWith(buildOutput(result.getResultNumber()));
  kernel.erase();
}

void softmax::lowerToPlainLoops(KernelOp kernel) { KernelLoops(kernel).run(); }
