#include "KernelToLoops/Selection.h"

#include "KernelToLoops/MatrixProduct.h"

using namespace mlir;
using namespace mlir::softmax;

/// An integer that orders as `value` does, with NaN last and both zeros alike.
/// None is the type's lowest.
static Value makeKey(CodeBuilder &b, Value value, Value highest) {
  Value bits = b.bitcast(value, highest.getType());
  Value magnitude = b.both(bits, highest), zero = b.integer(0, bits.getType());
  return b.select(
      b.isNaN(value), highest,
      b.select(b.less(bits, zero), b.sub(zero, magnitude), magnitude));
}

void softmax::selectBest(Scope &row, RowBlock &block, Value ranked, Value count,
                         function_ref<void(Value, const Values &)> take) {
  Emission &emission = row.getEmission();
  CodeBuilder &b = emission.b;
  int64_t simd = emission.schedule.simd;
  Type type = b.getIntegerType(ranked.getType().getIntOrFloatBitWidth());
  Monoid max = Monoid::of(ReduceKind::Max, type);
  Monoid min = Monoid::of(ReduceKind::Min, type);
  Value lowest = max.getIdentity(b, 1).front(), zero = b.index(0);

  // A ragged tile moves all of its lanes.
  auto allocate = [&](Type element) {
    return PackedMatrix{
        allocatePrivate(b, element, emission.schedule.block + simd), zero};
  };
  PackedMatrix values = allocate(ranked.getType()), keys = allocate(type);
  block.forEach([&](Tile &tile) { return Values{tile.scope.evaluate(ranked)}; },
                [&](Tile &tile, const Values &computed) {
                  const Position &at = tile.position;
                  Value value = b.spread(computed.front(), at.width);
                  Value key = makeKey(b, value, min.getIdentity(b, 1).front());
                  values.store(b, zero, at.index, value);
                  keys.store(b, zero, at.index,
                             b.select(at.getLaneMask(b), key, lowest));
                });

  SmallVector<Attribute> laneNumbers;
  for (int64_t lane = 0; lane < simd; ++lane)
    laneNumbers.push_back(b.getIntegerAttr(type, lane));
  Value firstIndices = arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(simd, type), laneNumbers));
  Value length = emission.extents[*emission.rowAxis];
  b.loop(zero, b.min(count, length), [&](Value rank) {
    // Each lane's best key and its index, and the indices to look at next.
    Values lanes = b.loop(
        zero, length, b.index(simd),
        {b.spread(lowest, simd), firstIndices, firstIndices},
        [&](Value first, const Values &state) {
          Value key = keys.load(b, zero, first, simd);
          return Values{b.max(state[0], key),
                        b.select(b.less(state[0], key), state[2], state[1]),
                        b.add(state[2], simd)};
        });
    Value best = max.foldLanes(b, {lanes[0]}, 1).front();
    Values ties = min.mask(b, b.equal(lanes[0], best), {lanes[1]});
    Value index = b.fold<arith::IndexCastOp>(b.getIndexType(),
                                             min.foldLanes(b, ties, 1).front());
    keys.store(b, zero, index, lowest);
    take(rank, {values.load(b, zero, index, 1), index});
  });
}
