#include "Launch/Chunks.h"

#include "Support/Keys.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;
using Relation = arith::CmpFPredicate;

/// Each chunk that is read ends by combining its lanes, so none is shorter.
static constexpr int64_t kMostChunks = 256, kFewestTiles = 4;
/// They settle a key's sign, its exponent and some bits more.
static constexpr int64_t kHalvings = 20;

Value softmax::buildPart(CodeBuilder &b, RangeOp row, Value first, Value last) {
  const Tiling &tiling = getTiling(row);
  int64_t grain = tiling.lanes * tiling.workers;
  auto range = RangeOp::create(
      b, b.mul(b.div(first, grain), grain),
      last == row.getEnd()
          ? last
          : b.min(b.mul(b.ceilDiv(last, grain), grain), row.getEnd()),
      tiling);
  if (row.getHead())
    range.getHeadMutable().assign(row.getHead());
  return range;
}

Chunks::Chunks(CodeBuilder &b, RangeOp row, Type key) : b(b), row(row) {
  int64_t lanes = getTiling(row).lanes;
  size = b.mul(b.max(b.ceilDiv(row.getEnd(), kMostChunks * lanes),
                     b.index(kFewestTiles)),
               lanes);
  count = b.ceilDiv(row.getEnd(), size);
  tops = memref::AllocaOp::create(b, MemRefType::get(kMostChunks, key),
                                  b.getI64IntegerAttr(64));
}

void Chunks::reset(int64_t step) const {
  Type key = getElementTypeOrSelf(tops);
  b.loop(b.index(0), count, [&](Value number) {
    Value isIn = b.equal(b.rem(number, step), b.index(step / 2));
    memref::StoreOp::create(
        b, b.select(isIn, b.real(INFINITY, key), b.real(NAN, key)), tops,
        number);
  });
}

static Value convert(CodeBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return type.isF64() ? b.fold<arith::ExtFOp>(type, value)
                      : b.fold<arith::TruncFOp>(type, value);
}

Value Chunks::reaches(Value number, Value least) const {
  return b.compare(Relation::OGE, memref::LoadOp::create(b, tops, number),
                   least);
}

/// The chunks' sums are added in f64, so that the error does not grow.
Values Chunks::reduce(Value least, int64_t maxima, int64_t sums,
                      function_ref<Values(Value)> reduce) const {
  Type type = least.getType(), wide = b.getF64Type();
  Values first(maxima, b.real(-INFINITY, type));
  first.append(sums, b.real(0, wide));
  auto step = [&](Value number, const Values &state) {
    return b.update(reaches(number, least), state, [&] {
      Value begin = b.mul(number, size);
      Value axis = buildPart(b, row, begin, b.add(begin, size));
      // Masks of several vectors would be joined and taken apart again.
      Tiling tiling = getTiling(axis);
      tiling.copies *= std::exchange(tiling.lanes, tiling.simd) / tiling.simd;
      getRange(axis).setTilingAttr(b.getAttr<TilingAttr>(tiling));
      Values next = reduce(axis);
      memref::StoreOp::create(b, next.front(), tops, number);
      for (auto [place, own, before] : llvm::enumerate(next, state))
        own = static_cast<int64_t>(place) < maxima
                  ? b.select(b.less(before, own), own, before)
                  : b.add(before, convert(b, own, wide));
      return next;
    });
  };
  Values results = b.loop(b.index(0), count, b.index(1), first, step);
  for (Value &result : results)
    result = convert(b, result, type);
  return results;
}

Value Chunks::raise(Value least, Value most, Value wanted) const {
  Type type = least.getType();
  Tiling tiling;
  tiling.lanes = tiling.simd = getTiling(row).simd;
  tiling.capacity = kMostChunks;
  auto halve = [&](Value, const Values &keys) {
    Value middle = b.add(keys[0], b.div(b.sub(keys[1], keys[0]), 2));
    Value number = RangeOp::create(b, b.index(0), count, tiling);
    Value isReached = b.compare(Relation::OGE, LoadOp::create(b, tops, number),
                                readKey(b, middle, type));
    Value reached = ReduceOp::create(
        b, ReduceKind::Add,
        b.select(isReached, b.real(1, type), b.real(0, type)), number);
    Value isLow = b.compare(Relation::OGE, reached, wanted);
    return Values{b.select(isLow, middle, keys[0]),
                  b.select(isLow, keys[1], middle)};
  };
  return readKey(b,
                 b.loop(b.index(0), b.index(kHalvings), b.index(1),
                        {makeKey(b, least), makeKey(b, most)}, halve)[0],
                 type);
}

std::pair<Value, Value> Chunks::span(Value least) const {
  Values ends =
      b.loop(b.index(0), count, b.index(1), {count, b.index(0)},
             [&](Value number, const Values &state) {
               Value isIn = reaches(number, least);
               return Values{b.select(isIn, b.min(state[0], number), state[0]),
                             b.select(isIn, b.add(number, 1), state[1])};
             });
  Value end = b.min(b.mul(ends[1], size), row.getEnd());
  return {b.min(b.mul(ends[0], size), end), end};
}

Values Chunks::locate(Value need) const {
  Type wide = b.getF64Type();
  Value zero = b.real(0, wide), wanted = convert(b, need, wide);
  // The state is the running sum, the chunk so far, and the sum before that.
  auto step = [&](Value number, const Values &state) {
    Value own = convert(b, memref::LoadOp::create(b, tops, number), wide);
    Value isNext =
        b.both(b.less(zero, own), b.either(b.negate(b.less(wanted, state[0])),
                                           b.equal(state[0], zero)));
    return Values{b.add(state[0], own), b.select(isNext, number, state[1]),
                  b.select(isNext, state[0], state[2])};
  };
  Values last =
      b.loop(b.index(0), count, b.index(1), {zero, b.index(0), zero}, step);
  Value first = b.mul(last[1], size);
  return {first, b.min(b.add(first, size), row.getEnd()),
          convert(b, b.sub(wanted, last[2]), need.getType())};
}
