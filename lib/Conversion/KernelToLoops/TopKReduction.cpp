// `softmax.top_k`: each worker keeps its best k in a sorted private list. Few
// elements beat the list's last entry, so most tiles cost one comparison.

#include "KernelToLoops/Reduction.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Pairs of value and index, in a worker's private memory.
class RankedList {
public:
  RankedList(CodeBuilder &b, const Monoid &monoid, Value size) : b(b) {
    int64_t capacity = std::clamp<int64_t>(
        getConstantIntValue(size).value_or(kMaxTopK), 1, kMaxTopK);
    for (TypedAttr member : monoid.identity)
      buffers.push_back(allocatePrivate(b, member.getType(), capacity));
  }

  Values get(Value rank) {
    return {memref::LoadOp::create(b, buffers[0], rank),
            memref::LoadOp::create(b, buffers[1], rank)};
  }

  void set(Value rank, const Values &entry) {
    for (auto [buffer, value] : llvm::zip(buffers, entry))
      memref::StoreOp::create(b, value, buffer, rank);
  }

  const Values &getBuffers() const { return buffers; }

private:
  CodeBuilder &b;
  Values buffers;
};

class TopKReduction : public Reduction {
public:
  TopKReduction(Scope &row, TopKOp op)
      : Reduction(row, Monoid::of(op), {}), op(op),
        size(b.max(row.getEmission().extents[positionOf(op.getRank())],
                   b.index(1))),
        last(b.add(size, -1)), best(b, monoid, size) {
    b.loop(b.index(0), size,
           [&](Value rank) { best.set(rank, monoid.getIdentity(b, 1)); });
  }

  /// The list is the state, so none is carried.
  Values start() override { return {}; }
  Values extend(Values, RowBlock &block) override { return reduce(block); }

  Values reduce(RowBlock &block) override {
    block.forEach(
        [&](Tile &tile) { return Values{tile.scope.evaluate(op.getValue())}; },
        [&](Tile &tile, const Values &values) {
          offerTile(tile.position,
                    b.spread(values.front(), tile.position.width));
        });
    return {};
  }

  /// In each of k rounds the workers offer their best that has not yet won.
  Values exchange(const Values &, const Schedule &schedule) override {
    if (schedule.getWorkersPerRow() == 1)
      return {};
    RankedList winners(b, monoid, size);
    b.loop(b.index(0), size, b.index(1), b.index(0),
           [&](Value rank, Values next) {
             Values offer = best.get(next.front());
             Values winner = Reduction::exchange(offer, schedule);
             winners.set(rank, winner);
             return Values{b.select(b.equal(offer[1], winner[1]),
                                    b.add(next.front(), 1), next.front())};
           });
    return winners.getBuffers();
  }

  void publish(const Values &total) override {
    for (auto [result, buffer] :
         llvm::zip(op.getResults(), total.empty() ? best.getBuffers() : total))
      row.defineRanked(result, buffer);
  }

private:
  Value anyLane(arith::CmpFPredicate predicate, Value values, Value threshold) {
    return b.anyLane(b.compare(predicate, values, threshold));
  }

  void offerTile(const Position &position, Value values) {
    Values worst = best.get(last);
    Value reaches = anyLane(arith::CmpFPredicate::UGE, values, worst[0]);
    b.when(b.both(position.active, reaches), [&] {
      // Masked rows are full of ties, which lose to earlier indices.
      Value mayWin =
          b.either(anyLane(arith::CmpFPredicate::UGT, values, worst[0]),
                   b.less(position.index, worst[1]));
      Value count = b.index(position.width);
      if (position.lanes)
        count = b.min(count, position.lanes);
      b.loop(b.index(0), b.select(mayWin, count, b.index(0)), [&](Value lane) {
        Value value =
            position.width == 1
                ? values
                : vector::ExtractOp::create(b, values, OpFoldResult(lane));
        Values entry{value, b.add(position.index, lane)};
        b.when(ranksBefore(b, entry, best.get(last)), [&] { insert(entry); });
      });
    });
  }

  /// Moves entries down, from the last, until `entry` has its place.
  void insert(const Values &entry) {
    auto above = [&](Value rank) {
      return best.get(b.max(b.add(rank, -1), b.index(0)));
    };
    auto search =
        scf::WhileOp::create(b, b.getIndexType(), last, nullptr, nullptr);
    {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(search.getBeforeBody());
      Value rank = search.getBeforeArguments().front();
      Value moves =
          b.both(b.less(b.index(0), rank), ranksBefore(b, entry, above(rank)));
      scf::ConditionOp::create(b, moves, rank);

      b.setInsertionPointToEnd(search.getAfterBody());
      rank = search.getAfterArguments().front();
      best.set(rank, above(rank));
      scf::YieldOp::create(b, b.add(rank, -1));
    }
    best.set(search.getResult(0), entry);
  }

  TopKOp op;
  Value size, last;
  RankedList best;
};
} // namespace

std::unique_ptr<Reduction> softmax::createTopKReduction(Scope &row, TopKOp op) {
  return std::make_unique<TopKReduction>(row, op);
}
