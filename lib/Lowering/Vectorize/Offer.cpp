#include "Vectorize/Offer.h"

#include "Support/Combine.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;
using Relation = arith::CmpFPredicate;

/// Gives the first value for which `goesOn` fails.
static Value repeatWhile(CodeBuilder &b, Value first,
                         function_ref<Value(Value)> goesOn,
                         function_ref<Value(Value)> step) {
  auto loop = scf::WhileOp::create(b, first.getType(), first, nullptr, nullptr);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(loop.getBeforeBody());
  Value tested = loop.getBeforeArguments().front();
  scf::ConditionOp::create(b, goesOn(tested), tested);
  b.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(b, step(loop.getAfterArguments().front()));
  return loop.getResult(0);
}

/// Visits the lanes where `mask` holds, in order.
static void forEachLane(CodeBuilder &b, Value mask,
                        function_ref<void(Value)> visit) {
  int64_t width = lanesOf(mask);
  if (width == 1)
    return b.when(mask, [&] { visit(b.index(0)); });
  Value numbers = b.laneNumbers(width, b.getI32Type());
  Value none = b.integer(width, b.getI32Type());
  auto findFirst = [&](Value lanes) {
    return foldLanes(b, Monoid::of(ReduceKind::Min, none.getType()),
                     {b.select(lanes, numbers, none)})
        .front();
  };
  repeatWhile(
      b, findFirst(mask), [&](Value lane) { return b.less(lane, none); },
      [&](Value lane) {
        visit(b.fold<arith::IndexCastOp>(b.getIndexType(), lane));
        return findFirst(b.both(mask, b.less(lane, numbers)));
      });
}

namespace {
/// Pairs of value and index, the best first.
struct RankedList {
  Values get(Value rank) {
    return {memref::LoadOp::create(b, values, rank),
            memref::LoadOp::create(b, indices, rank)};
  }
  void set(Value rank, const Values &entry) {
    memref::StoreOp::create(b, entry[0], values, rank);
    memref::StoreOp::create(b, entry[1], indices, rank);
  }

  /// Moves entries down, from the last, until `entry` has its place.
  void insert(const Values &entry) {
    auto above = [&](Value rank) {
      return get(b.max(b.add(rank, -1), b.index(0)));
    };
    Value place = repeatWhile(
        b, last,
        [&](Value rank) {
          Value mayRise = b.less(b.index(0), rank);
          return b.both(mayRise, ranksBefore(b, entry, above(rank)));
        },
        [&](Value rank) {
          set(rank, above(rank));
          return b.add(rank, -1);
        });
    set(place, entry);
  }

  CodeBuilder &b;
  Value values, indices, last;
};
} // namespace

static Values getEntry(CodeBuilder &b, Value values, const Tile &tile,
                       Value lane) {
  return {tile.width == 1
              ? values
              : vector::ExtractOp::create(b, values, OpFoldResult(lane)),
          b.add(tile.index, lane)};
}

static void appendTile(CodeBuilder &b, OfferOp::Adaptor operands,
                       const Tile &tile) {
  RankedList list{b, operands.getValues(), operands.getIndices(), nullptr};
  Value values = b.spread(operands.getValue(), tile.width);
  Value floor = operands.getFloor(), tally = operands.getTally();
  auto count = [&](Value kind) -> Value {
    return memref::LoadOp::create(b, tally, kind);
  };
  Value reaches = b.compare(Relation::UGE, values, floor);
  b.when(b.both(tile.active, b.anyLane(reaches)), [&] {
    // A masked row is full of ties.
    Value mayWin = b.select(b.less(count(b.index(0)), operands.getCount()),
                            reaches, b.compare(Relation::UGT, values, floor));
    forEachLane(b, b.both(mayWin, tile.getLaneMask(b)), [&](Value lane) {
      Values entry = getEntry(b, values, tile, lane);
      Value kind = b.select(b.equal(entry[0], floor), b.index(0), b.index(1));
      b.when(b.less(count(kind), operands.getCount()), [&] {
        list.set(b.add(count(b.index(0)), count(b.index(1))), entry);
        memref::StoreOp::create(b, b.add(count(kind), 1), tally, kind);
      });
    });
  });
}

void softmax::offerTile(CodeBuilder &b, OfferOp::Adaptor operands,
                        const Tile &tile) {
  if (operands.getTally())
    return appendTile(b, operands, tile);
  RankedList list{b, operands.getValues(), operands.getIndices(),
                  b.add(operands.getCount(), -1)};
  Value values = b.spread(operands.getValue(), tile.width);
  Values worst = list.get(list.last);
  Value threshold = worst[0];
  if (Value floor = operands.getFloor())
    threshold = b.select(b.less(threshold, floor), floor, threshold);
  Value reaches = b.compare(Relation::UGE, values, threshold);
  b.when(b.both(tile.active, b.anyLane(reaches)), [&] {
    // Masked rows are full of ties, which lose to earlier indices.
    Value exceeds = b.compare(Relation::UGT, values, worst[0]);
    Value mayWin =
        b.both(reaches, b.either(exceeds, b.less(tile.index, worst[1])));
    forEachLane(b, b.both(mayWin, tile.getLaneMask(b)), [&](Value lane) {
      Values entry = getEntry(b, values, tile, lane);
      b.when(ranksBefore(b, entry, list.get(list.last)),
             [&] { list.insert(entry); });
    });
  });
}
