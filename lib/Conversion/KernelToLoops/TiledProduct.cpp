// The blocked form between two matrix products, for a tile of queries.
//
// Lanes lie across queries, so no step is horizontal, and both products have
// one shape: scalars of the keys' side times vectors of the queries' side. A
// tile is several strips, each as wide as the product's registers allow. They
// share the packing of each block of keys, which is also where types and
// strides end.

#include "KernelToLoops/TiledProduct.h"

#include "KernelToLoops/Exponentials.h"
#include "KernelToLoops/Masks.h"
#include "KernelToLoops/MatrixProduct.h"
#include "KernelToLoops/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Where each matrix starts in scratch, in elements.
struct ScratchLayout {
  ScratchLayout(const Schedule &schedule, int64_t scalarWeights)
      : strip(schedule.simd * schedule.unroll),
        // The padding holds the product's spare rows, and keeps a column from
        // falling into one set of the cache.
        packedStride(schedule.depth +
                     llvm::alignTo(kProductRows, schedule.simd)),
        resultRows(schedule.depth + kProductRows),
        stateRows(1 + scalarWeights) {
    auto take = [&](int64_t elements) {
      return std::exchange(size, size + elements);
    };
    int64_t keyRows = schedule.block + kProductRows;
    queries = take(schedule.depth * schedule.width);
    results = take(resultRows * schedule.width);
    states = take(stateRows * schedule.width);
    scores = take(keyRows * strip);
    keys = take(keyRows * packedStride);
    values = take(keyRows * packedStride);
  }

  int64_t strip, packedStride, resultRows, stateRows;
  int64_t queries, results, states, scores, keys, values, size = 0;
};

/// The queries that one pass of the products serves.
struct Strip {
  Scope scope;
  AxisRange range;
  /// A row for each index of the depth; for each of the vector weight; and for
  /// the max and each other sum.
  PackedMatrix queries, results, state;
};

class TileEmitter {
public:
  TileEmitter(Emission &emission, const ScratchLayout &layout, Value memory,
              Value unit);
  void emit();

private:
  void forEachStrip(function_ref<void(Strip &)> body);
  void forEachIndex(Scope &scope, unsigned axis,
                    function_ref<void(Scope &, Value)> body);
  void unlessHidden(const AxisRange &queries, const AxisRange &keys,
                    function_ref<void()> body);
  void start(Strip &strip);
  Value pack(Value value, unsigned axis, const PackedMatrix &into,
             const AxisRange &block, bool finiteOnly);
  Values exponentiate(Strip &strip, const AxisRange &block, Value count);
  void extend(Strip &strip, const AxisRange &block, Value lacksValues);
  void addNonFiniteValues(Strip &strip, const AxisRange &block, Value factor);
  void finish(Strip &strip);

  Value loadRow(const PackedMatrix &matrix, Value row) {
    return matrix.load(b, row, b.index(0), layout.strip);
  }
  void storeRow(const PackedMatrix &matrix, Value row, Value value) {
    matrix.store(b, row, b.index(0), b.spread(value, layout.strip));
  }

  Emission &emission;
  CodeBuilder &b;
  Product product;
  const ScratchLayout &layout;
  Value memory;
  Type type;
  unsigned rowAxis;
  SmallVector<unsigned> scalarWeights;
  Scope tile;
  AxisRange tileRange;
  PackedMatrix scores, keys, values;
};
} // namespace

static Value testNonFinite(CodeBuilder &b, Value value) {
  return b.isNaN(b.sub(value, value));
}

TileEmitter::TileEmitter(Emission &emission, const ScratchLayout &layout,
                         Value memory, Value unit)
    : emission(emission), b(emission.b), product(*emission.product),
      layout(layout), memory(memory), type(getElementTypeOrSelf(memory)),
      rowAxis(*emission.rowAxis), tile(emission),
      scores{memory, b.index(layout.scores), layout.strip},
      keys{memory, b.index(layout.keys), layout.packedStride},
      values{memory, b.index(layout.values), layout.packedStride} {
  for (unsigned weight = 0; weight < product.online.getWeights().size();
       ++weight)
    if (weight != product.vectorWeight)
      scalarWeights.push_back(weight);
  bindBatchAxes(tile, unit);
  unsigned axis = *product.axes.query;
  Value first = tile.getPosition(axis).index;
  Value end =
      b.min(b.add(first, emission.schedule.width), emission.extents[axis]);
  tileRange = {axis, first, b.add(end, -1)};
}

void TileEmitter::forEachStrip(function_ref<void(Strip &)> body) {
  auto visit = [&](Value first, const Values &) {
    auto matrix = [&](int64_t start, int64_t rows) {
      return PackedMatrix{
          memory, b.add(b.mul(b.sub(first, tileRange.first), rows), start),
          layout.strip};
    };
    Strip strip{Scope(tile, tileRange.axis,
                      placeTile(emission, tileRange.axis, first, layout.strip)),
                {tileRange.axis, first,
                 b.min(b.add(first, layout.strip - 1), tileRange.last)},
                matrix(layout.queries, emission.schedule.depth),
                matrix(layout.results, layout.resultRows),
                matrix(layout.states, layout.stateRows)};
    body(strip);
    return Values();
  };
  b.loop(tileRange.first, b.add(tileRange.last, 1), b.index(layout.strip), {},
         visit);
}

void TileEmitter::forEachIndex(Scope &scope, unsigned axis,
                               function_ref<void(Scope &, Value)> body) {
  b.loop(b.index(0), emission.extents[axis], [&](Value index) {
    Scope inner(scope, axis, Position(index));
    body(inner, index);
  });
}

void TileEmitter::unlessHidden(const AxisRange &queries, const AxisRange &block,
                               function_ref<void()> body) {
  Value hidden = testHidden(tile, product.online.getScore(), {queries, block});
  b.when(hidden ? b.negate(hidden) : nullptr, body);
}

void TileEmitter::start(Strip &strip) {
  forEachIndex(strip.scope, product.axes.depth, [&](Scope &scope, Value index) {
    storeRow(strip.queries, index, scope.evaluate(product.queryFactor));
  });
  b.loop(b.index(0), b.add(emission.extents[product.axes.value], kProductRows),
         [&](Value index) { storeRow(strip.results, index, b.real(0, type)); });
  for (auto [row, empty] : llvm::enumerate(
           Monoid::online(type, scalarWeights.size()).getIdentity(b, 1)))
    storeRow(strip.state, b.index(static_cast<int64_t>(row)), empty);
}

/// Evaluates `value` for each key of the block, by vectors along `axis`. With
/// `finiteOnly` it packs 0 for any other number, and gives whether it met one.
Value TileEmitter::pack(Value value, unsigned axis, const PackedMatrix &into,
                        const AxisRange &block, bool finiteOnly) {
  int64_t simd = emission.schedule.simd;
  Value extent = emission.extents[axis];
  Value wholeEnd = b.sub(extent, b.rem(extent, simd));
  auto packKey = [&](Value key, const Values &before) {
    Scope keyScope(tile, rowAxis, Position(key));
    auto copy = [&](Value begin, Value end, int64_t lanes, const Values &met) {
      return b.loop(
          begin, end, b.index(lanes), met, [&](Value index, Values dropped) {
            Scope scope(keyScope, axis, Position(index, lanes));
            Value packed = b.spread(scope.evaluate(value), lanes);
            if (finiteOnly) {
              Value isOther = testNonFinite(b, packed);
              packed = b.select(isOther, b.real(0, type), packed);
              dropped[0] = b.select(isOther, b.real(NAN, type), dropped[0]);
            }
            into.store(b, b.sub(key, block.first), index, packed);
            if (lanes > 1)
              scope.prefetchAlongRow(emission.schedule.block);
            return dropped;
          });
    };
    return copy(wholeEnd, extent, 1, copy(b.index(0), wholeEnd, simd, before));
  };
  // A vector of i1 would be narrowed and widened at each step.
  Values dropped =
      b.loop(block.first, b.add(block.last, 1), b.index(1),
             Values(finiteOnly, b.real(0, withLanes(type, simd))), packKey);
  return finiteOnly ? b.anyLane(b.isNaN(dropped[0])) : nullptr;
}

/// Turns the block's inner sums into exponentials under its own max, and gives
/// that max and the sums of the scalar weights.
Values TileEmitter::exponentiate(Strip &strip, const AxisRange &block,
                                 Value count) {
  auto reduceKeys = [&](const Monoid &monoid,
                        function_ref<Values(Scope &, Value)> getTerms) {
    return b.loop(
        b.index(0), count, b.index(1), monoid.getIdentity(b, layout.strip),
        [&](Value row, const Values &carried) {
          Scope key(strip.scope, rowAxis, Position(b.add(block.first, row)));
          return monoid.combine(b, carried, getTerms(key, row));
        });
  };
  Value max =
      reduceKeys(Monoid::of(ReduceKind::Max, type), [&](Scope &key, Value row) {
        key.define(product.dot, loadRow(scores, row));
        Value score =
            b.spread(key.evaluate(product.online.getScore()), layout.strip);
        storeRow(scores, row, score);
        return Values{score};
      }).front();

  Value base = makeBase(b, max);
  Values sums = reduceKeys(
      Monoid::sums(type, scalarWeights.size()), [&](Scope &key, Value row) {
        Value score = loadRow(scores, row);
        Value exponential = keepInfinity(
            b, score, DecayOp::create(b, b.sub(score, base), nullptr));
        storeRow(scores, row, exponential);
        Values terms;
        for (unsigned weight : scalarWeights)
          terms.push_back(b.mul(
              exponential, key.evaluate(product.online.getWeights()[weight])));
        return terms;
      });
  sums.insert(sums.begin(), max);
  return sums;
}

/// The product would spread such a value to the queries that cannot see it, as
/// 0 times NaN. So it was packed as 0, and is added here for those that can.
void TileEmitter::addNonFiniteValues(Strip &strip, const AxisRange &block,
                                     Value factor) {
  b.loop(block.first, b.add(block.last, 1), [&](Value index) {
    Scope key(strip.scope, rowAxis, Position(index));
    Value masked = testMasked(key, product.online.getScore());
    b.when(masked ? b.anyLane(b.negate(masked)) : nullptr, [&] {
      Value share = b.mul(loadRow(scores, b.sub(index, block.first)), factor);
      forEachIndex(key, product.axes.value, [&](Scope &scope, Value row) {
        Value value =
            scope.evaluate(product.online.getWeights()[product.vectorWeight]);
        b.when(testNonFinite(b, value), [&] {
          Value sum = loadRow(strip.results, row),
                all = b.fma(value, share, sum);
          storeRow(strip.results, row,
                   masked ? b.select(masked, sum, all) : all);
        });
      });
    });
  });
}

void TileEmitter::extend(Strip &strip, const AxisRange &block,
                         Value lacksValues) {
  Value count = b.add(b.sub(block.last, block.first), 1);
  multiply(b, keys, strip.queries, count, emission.extents[product.axes.depth],
           layout.strip,
           [&](Value key, Value dot) { storeRow(scores, key, dot); });
  Values addend = exponentiate(strip, block, count);

  // Merging is linear, so sums of (1, 0) and (0, 1) come out as its two
  // factors.
  Values running;
  for (int64_t row = 0; row < layout.stateRows; ++row)
    running.push_back(loadRow(strip.state, b.index(row)));
  Value zero = b.real(0, running.front().getType()),
        one = b.real(1, zero.getType());
  running.append({one, zero});
  addend.append({zero, one});
  Values merged(MergeOp::create(b, running, addend).getResults());
  Value blockFactor = merged.pop_back_val(),
        runningFactor = merged.pop_back_val();
  for (int64_t row = 0; row < layout.stateRows; ++row)
    storeRow(strip.state, b.index(row), merged[row]);

  multiply(b, values.transposed(), scores, emission.extents[product.axes.value],
           count, layout.strip, [&](Value index, Value sum) {
             storeRow(strip.results, index,
                      b.fma(loadRow(strip.results, index), runningFactor,
                            b.mul(sum, blockFactor)));
           });
  if (lacksValues)
    b.when(lacksValues, [&] { addNonFiniteValues(strip, block, blockFactor); });
}

void TileEmitter::finish(Strip &strip) {
  OnlineOp online = product.online;
  Value max = loadRow(strip.state, b.index(0));
  strip.scope.define(online.getMax(), max);
  for (auto [row, weight] : llvm::enumerate(scalarWeights))
    strip.scope.define(
        online.getSums()[weight],
        clearIfEmpty(
            b, max,
            loadRow(strip.state, b.index(static_cast<int64_t>(row) + 1))));
  forEachIndex(strip.scope, product.axes.value, [&](Scope &scope, Value index) {
    scope.define(online.getSums()[product.vectorWeight],
                 clearIfEmpty(b, max, loadRow(strip.results, index)));
    for (auto [output, value] : llvm::enumerate(emission.kernel.getYielded()))
      scope.store(output, scope.evaluate(value));
  });
}

void TileEmitter::emit() {
  forEachStrip([&](Strip &strip) { start(strip); });
  Value length = emission.extents[rowAxis];
  int64_t size = emission.schedule.block;
  b.loop(b.index(0), length, b.index(size), {},
         [&](Value first, const Values &) {
           AxisRange block{rowAxis, first,
                           b.add(b.min(b.add(first, size), length), -1)};
           unlessHidden(tileRange, block, [&] {
             pack(product.rowFactor, product.axes.depth, keys, block,
                  /*finiteOnly=*/false);
             Value lacksValues =
                 pack(product.online.getWeights()[product.vectorWeight],
                      product.axes.value, values, block,
                      mayBeMasked(product.online.getScore()));
             forEachStrip([&](Strip &strip) {
               unlessHidden(strip.range, block,
                            [&] { extend(strip, block, lacksValues); });
             });
           });
           return Values();
         });
  forEachStrip([&](Strip &strip) { finish(strip); });
}

void softmax::emitTiledProduct(Emission &emission) {
  CodeBuilder &b = emission.b;
  OnlineOp online = emission.product->online;
  Type type = online.getScore().getType();
  ScratchLayout layout(emission.schedule,
                       static_cast<int64_t>(online.getWeights().size()) - 1);
  // Multiply-adds are cheap beside the exp that an element usually stands for.
  Value cost =
      b.mul(emission.extents[*emission.rowAxis],
            emission.schedule.width * (1 + emission.schedule.depth / 8));
  auto launch = LaunchOp::create(b, countRowTiles(emission), cost,
                                 b.index(layout.size * getByteSize(type)));

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(launch.getBody());
  Value memory = memref::ViewOp::create(b, MemRefType::get(layout.size, type),
                                        launch.getScratchBuffer(), b.index(0),
                                        ValueRange());
  b.loop(launch.getFirstUnit(), launch.getEndUnit(), [&](Value unit) {
    TileEmitter(emission, layout, memory, unit).emit();
  });
}
