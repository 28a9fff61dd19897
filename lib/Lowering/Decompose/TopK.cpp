#include "Decompose/TopK.h"

#include "Decompose/Ranks.h"
#include "Support/Buffers.h"
#include "Support/Combine.h"
#include "Support/Cut.h"
#include "Support/Keys.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// A row of one block is searched for each rank, if it fits the first-level
/// cache.
static constexpr int64_t kLongestSearch = 2048;

static void setEntry(CodeBuilder &b, OfferOp offer, Value rank,
                     const Values &entry) {
  memref::StoreOp::create(b, entry[0], offer.getValues(), rank);
  memref::StoreOp::create(b, entry[1], offer.getIndices(), rank);
}

static void emptyList(OfferOp offer) {
  CodeBuilder b(getWholeOp(offer, offer.getAxis()));
  Monoid best = Monoid::of(ReduceKind::ArgMax, offer.getValue().getType());
  b.loop(b.index(0), offer.getCount(),
         [&](Value rank) { setEntry(b, offer, rank, best.getIdentity(b)); });
}

/// Finds the best of a short row by a SIMD search for each rank. Keeping a
/// sorted list would mispredict a branch for most elements.
static void searchForEachRank(OfferOp offer) {
  CodeBuilder b(offer);
  auto launch = offer->getParentOfType<LaunchOp>();
  Value axis = offer.getAxis(), value = offer.getValue();
  Type type = b.getIntegerType(value.getType().getIntOrFloatBitWidth());
  Monoid max = Monoid::of(ReduceKind::Max, type);
  Monoid min = Monoid::of(ReduceKind::Min, type);
  Stash values(launch, value.getType(), axis), keys(launch, type, axis);
  values.store(b, value);
  keys.store(b, makeKey(b, value));

  int64_t simd = getTiling(axis).simd;
  auto keysType = VectorType::get(simd, type);
  auto loadKeys = [&](Value first) -> Value {
    return vector::LoadOp::create(b, keysType, keys.getBuffer(), first);
  };
  Value length = getRange(axis).getEnd(), ragged = b.rem(length, simd);
  Value exist =
      vector::CreateMaskOp::create(b, keysType.clone(b.getI1Type()), ragged);
  Value tail = b.sub(length, ragged);
  vector::StoreOp::create(b, max.mask(b, exist, {loadKeys(tail)}).front(),
                          keys.getBuffer(), tail);

  Value lowest = max.getIdentity(b).front();
  Value firstIndices = b.laneNumbers(simd, type);
  b.loop(b.index(0), b.min(offer.getCount(), length), [&](Value rank) {
    // Each lane's best key and its index, and the indices to look at next.
    Values lanes = b.loop(
        b.index(0), length, b.index(simd),
        {b.spread(lowest, simd), firstIndices, firstIndices},
        [&](Value first, const Values &state) {
          Value key = loadKeys(first);
          return Values{b.max(state[0], key),
                        b.select(b.less(state[0], key), state[2], state[1]),
                        b.add(state[2], simd)};
        });
    Value best = foldLanes(b, max, {lanes[0]}).front();
    Values ties = min.mask(b, b.equal(lanes[0], best), {lanes[1]});
    Value index = b.fold<arith::IndexCastOp>(b.getIndexType(),
                                             foldLanes(b, min, ties).front());
    memref::StoreOp::create(b, lowest, keys.getBuffer(), index);
    setEntry(b, offer, rank,
             {memref::LoadOp::create(b, values.getBuffer(), index), index});
  });
  offer.erase();
}

/// A whole warp waits while one worker inserts, which its own list would make
/// common. So the floor is a value that k elements of the warp are known to
/// reach: the least of the maxima of k teams or more.
static void addFloor(OfferOp offer, int64_t count) {
  CodeBuilder b(offer);
  Type type = offer.getValue().getType();
  Monoid max = Monoid::of(ReduceKind::Max, type);
  Value floor =
      ReduceOp::create(b, ReduceKind::Max, offer.getValue(), offer.getAxis());
  Value best = memref::LoadOp::create(b, offer.getValues(), b.index(0));
  floor = max.combine(b, {floor}, {best}).front();
  auto teams = static_cast<int64_t>(llvm::bit_ceil<uint64_t>(count));
  if (teams < kWarp)
    floor = foldWorkers(b, max, {floor}, kWarp / teams, 1).getResult(0);
  if (teams > 1)
    floor = foldWorkers(b, Monoid::of(ReduceKind::Min, type), {floor}, teams,
                        kWarp / teams)
                .getResult(0);
  offer.getFloorMutable().assign(floor);
}

/// In a rising block each value would enter the list. The floor is the least of
/// the maxima of as many lanes as there are ranks.
static void addFloorOfLanes(OfferOp offer, int64_t count) {
  CodeBuilder b(offer);
  auto floor =
      ReduceOp::create(b, ReduceKind::Max, offer.getValue(), offer.getAxis());
  floor->setAttr(ReduceOp::kQuick, b.getUnitAttr());
  floor->setAttr(ReduceOp::kTeams, b.getI64IntegerAttr(count));
  offer.getFloorMutable().assign(floor);
}

static void skipUnlessReached(OfferOp offer, Value blockMax) {
  CodeBuilder b(offer);
  Value worst =
      memref::LoadOp::create(b, offer.getValues(), b.add(offer.getCount(), -1));
  auto branch = scf::IfOp::create(
      b, b.compare(arith::CmpFPredicate::UGE, blockMax, worst),
      /*withElseRegion=*/false);
  offer->moveBefore(branch.thenYield());
}

static bool isLoopOfVectors(const Tiling &tiling) {
  return tiling.order == Order::Contiguous && tiling.simd > 1;
}

static bool isShort(const Tiling &tiling) {
  return tiling.once && tiling.block <= kLongestSearch;
}

int64_t softmax::countFewRanks(const Tiling &tiling) {
  if (!isLoopOfVectors(tiling))
    return tiling.workers >= kWarp ? kWarp : kMaxTopK;
  return isShort(tiling) ? kWarp : tiling.simd;
}

void softmax::decomposeOffer(OfferOp offer, Value blockMax) {
  const Tiling &tiling = getTiling(offer.getAxis());
  if (offer.getExact() && isLoopOfVectors(tiling))
    return collectAndRank(offer, getWholeOp(offer, offer.getAxis()));
  emptyList(offer);
  std::optional<int64_t> count = getConstantIntValue(offer.getCount());
  if (isLoopOfVectors(tiling) && isShort(tiling))
    return searchForEachRank(offer);
  if (isLoopOfVectors(tiling) && blockMax)
    skipUnlessReached(offer, blockMax);
  if (!count || offer.getFloor())
    return;
  if (isLoopOfVectors(tiling) && *count <= tiling.simd)
    addFloorOfLanes(offer, *count);
  else if (tiling.workers >= kWarp && tiling.stride == 1 && *count <= kWarp)
    addFloor(offer, *count);
}
