// What was collected is dealt into bins by its size. An entry's rank is then
// the start of its bin, and the number in the bin that come before it. Unlike a
// sort by comparisons, that has no branch to mispredict.

#include "Decompose/Ranks.h"

#include "Support/Combine.h"
#include "Support/Keys.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kBins = 64;

namespace {
class Ranker {
public:
  Ranker(OfferOp offer, Operation *whole);
  void collect();
  void dealIntoBins();
  void rank();

private:
  Value allocate(int64_t entries, Type type) {
    return memref::AllocaOp::create(b, MemRefType::get(entries, type),
                                    b.getI64IntegerAttr(64));
  }
  Value load(Value buffer, Value place) {
    return memref::LoadOp::create(b, buffer, place);
  }
  void store(Value value, Value buffer, Value place) {
    memref::StoreOp::create(b, value, buffer, place);
  }
  Value findRank(Value place, Value begin, Value end);

  OfferOp offer;
  Operation *whole;
  CodeBuilder b;
  Type keyType;
  int64_t lanes, capacity;
  /// Values and indices: by rank, and as they were found.
  Values lists, found;
  /// `keys` and `sources` are in the order of the bins, which end at `ends`.
  Value size, keys, sources, ends;
};
} // namespace

Ranker::Ranker(OfferOp offer, Operation *whole)
    : offer(offer), whole(whole), b(whole),
      keyType(
          b.getIntegerType(offer.getValue().getType().getIntOrFloatBitWidth())),
      lanes(getTiling(offer.getAxis()).simd),
      capacity(2 * offer.getValues().getType().getDimSize(0) + lanes),
      lists{offer.getValues(), offer.getIndices()} {}

void Ranker::collect() {
  found = {allocate(capacity, offer.getValue().getType()),
           allocate(capacity, b.getIndexType())};
  Value tally = allocate(2, b.getIndexType());
  for (int64_t kind : {0, 1})
    store(b.index(0), tally, b.index(kind));
  offer.getValuesMutable().set(found[0]);
  offer.getIndicesMutable().set(found[1]);
  offer.getTallyMutable().assign(tally);
  b.setInsertionPointAfter(whole);
  size = b.add(load(tally, b.index(0)), load(tally, b.index(1)));
}

/// The largest go first, and equal ones keep their order.
void Ranker::dealIntoBins() {
  keys = allocate(capacity, keyType);
  sources = allocate(capacity, b.getIndexType());
  ends = allocate(kBins, b.getIndexType());
  auto getKey = [&](Value place) { return makeKey(b, load(found[0], place)); };
  Value least = makeKey(b, offer.getFloor());
  Value most = b.loop(b.index(0), size, b.index(1), least,
                      [&](Value place, const Values &state) {
                        return Values{b.max(state[0], getKey(place))};
                      })[0];
  Value width = b.add(b.div(b.sub(most, least), kBins), 1);
  // Gives what the count of the key's bin was.
  auto countIn = [&](Value key) {
    // Where subnormals compare as 0, a key may lie under the floor's.
    Value depth = b.sub(most, b.max(key, least));
    Value bin =
        b.fold<arith::IndexCastUIOp>(b.getIndexType(), b.div(depth, width));
    Value before = load(ends, bin);
    store(b.add(before, 1), ends, bin);
    return before;
  };
  b.loop(b.index(0), b.index(kBins),
         [&](Value bin) { store(b.index(0), ends, bin); });
  b.loop(b.index(0), size, [&](Value place) { countIn(getKey(place)); });
  b.loop(b.index(0), b.index(kBins), b.index(1), b.index(0),
         [&](Value bin, const Values &start) {
           Value next = b.add(start[0], load(ends, bin));
           store(start[0], ends, bin);
           return Values{next};
         });
  b.loop(b.index(0), size, [&](Value source) {
    Value key = getKey(source), place = countIn(key);
    store(key, keys, place);
    store(source, sources, place);
  });
  Value lowest = Monoid::of(ReduceKind::Max, keyType).getIdentity(b).front();
  vector::StoreOp::create(b, b.spread(lowest, lanes), keys, size);
}

/// Counts over the whole tiles that hold the bin from `begin` up to `end`.
Value Ranker::findRank(Value place, Value begin, Value end) {
  auto tile = VectorType::get(lanes, keyType);
  Value key = load(keys, place), counts = b.integer(0, tile);
  auto countAbove = [&](Value from, Value to, Value bound) {
    counts = b.loop(from, to, b.index(lanes), counts,
                    [&](Value first, const Values &state) {
                      Value others =
                          vector::LoadOp::create(b, tile, keys, first);
                      return Values{b.select(b.less(bound, others),
                                             b.add(state[0], 1), state[0])};
                    })[0];
  };
  // A tie counts if it stands earlier.
  begin = b.mul(b.div(begin, lanes), lanes);
  Value own = b.mul(b.div(place, lanes), lanes), next = b.add(own, lanes);
  Value isEarlier = vector::CreateMaskOp::create(b, tile.clone(b.getI1Type()),
                                                 b.sub(place, own));
  countAbove(begin, own, b.add(key, -1));
  countAbove(own, next, b.select(isEarlier, b.add(key, -1), key));
  countAbove(next, end, key);
  Value count = foldLanes(b, Monoid::of(ReduceKind::Add, keyType), {counts})[0];
  return b.add(begin, b.fold<arith::IndexCastOp>(b.getIndexType(), count));
}

void Ranker::rank() {
  b.loop(b.index(0), b.index(kBins), b.index(1), b.index(0),
         [&](Value bin, const Values &begin) {
           Value end = load(ends, bin);
           b.loop(begin[0], end, [&](Value place) {
             Value rank = findRank(place, begin[0], end);
             b.when(b.less(rank, offer.getCount()), [&] {
               for (auto [from, to] : llvm::zip(found, lists))
                 store(load(from, load(sources, place)), to, rank);
             });
           });
           return Values{end};
         });
}

void softmax::collectAndRank(OfferOp offer, Operation *whole) {
  Ranker ranker(offer, whole);
  ranker.collect();
  ranker.dealIntoBins();
  ranker.rank();
}
