// `softmax.top_k`: each worker keeps its best k in a sorted private list. Few
// elements beat the list's last entry, so most tiles cost one comparison.

#include "KernelToLoops/Reduction.h"
#include "KernelToLoops/Selection.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// A row of one block is searched for each rank, if it fits the first-level
/// cache.
static constexpr int64_t kLongestSearch = 2048;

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
  TopKReduction(Scope &row, TopKOp op, const Schedule &schedule)
      : Reduction(row, Monoid::of(op), {}), op(op), schedule(schedule),
        size(b.max(row.getEmission().extents[positionOf(op.getRank())],
                   b.index(1))),
        last(b.add(size, -1)), best(b, monoid, size) {
    b.loop(b.index(0), size,
           [&](Value rank) { best.set(rank, monoid.getIdentity(b, 1)); });
  }

  /// The list is the state, so none is carried.
  Values start() override { return {}; }
  Values reduce(RowBlock &block) override {
    if (schedule.simd == 1 || schedule.residency == Residency::Registers ||
        schedule.block > kLongestSearch)
      return extend({}, block);
    selectBest(row, block, op.getValue(), size,
               [&](Value rank, const Values &entry) { best.set(rank, entry); });
    return {};
  }

  Values extend(Values, RowBlock &block) override {
    Value max = block.bases.lookup(op.getValue());
    if (!max || schedule.simd == 1) {
      offer(block);
      return {};
    }
    b.when(b.compare(arith::CmpFPredicate::UGE, max, best.get(last).front()),
           [&] {
             RowBlock promising = block.reopen();
             offer(promising);
           });
    return {};
  }

  /// In each of k rounds the workers offer their best that has not yet won.
  Values exchange(const Values &, const Schedule &) override {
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
  void offer(RowBlock &block) {
    Value floor = findFloor(block);
    block.forEach(
        [&](Tile &tile) { return Values{tile.scope.evaluate(op.getValue())}; },
        [&](Tile &tile, const Values &values) {
          offerTile(tile.position,
                    b.spread(values.front(), tile.position.width), floor);
        });
  }

  /// A value that k elements of the warp are known to reach, or null. A whole
  /// warp waits while one worker inserts, which its own list would make common.
  Value findFloor(RowBlock &block) {
    std::optional<int64_t> k = getConstantIntValue(size);
    if (schedule.workers < kWarp || !k || *k > kWarp)
      return nullptr;
    Type type = op.getValue().getType();
    Monoid max = Monoid::of(ReduceKind::Max, type);
    Values own = block.reduce(max, 1, [&](Tile &tile) {
      return Values{tile.scope.evaluate(op.getValue())};
    });
    own = max.combine(b, own, {best.get(b.index(0)).front()});
    // The least of the maxima of k teams or more.
    auto teams = static_cast<int64_t>(llvm::bit_ceil<uint64_t>(*k));
    return Monoid::of(ReduceKind::Min, type)
        .foldWorkers(b, max.foldWorkers(b, own, kWarp / teams, 1), teams,
                     kWarp / teams)
        .front();
  }

  void offerTile(const Position &position, Value values, Value floor) {
    using Predicate = arith::CmpFPredicate;
    Values worst = best.get(last);
    Value threshold =
        floor ? b.select(b.less(worst[0], floor), floor, worst[0]) : worst[0];
    Value reaches = b.compare(Predicate::UGE, values, threshold);
    b.when(b.both(position.active, b.anyLane(reaches)), [&] {
      // Masked rows are full of ties, which lose to earlier indices.
      Value mayWin = b.either(b.compare(Predicate::UGT, values, worst[0]),
                              b.less(position.index, worst[1]));
      mayWin = b.both(b.both(reaches, mayWin), position.getLaneMask(b));
      forEachLane(mayWin, [&](Value lane) {
        Value value =
            position.width == 1
                ? values
                : vector::ExtractOp::create(b, values, OpFoldResult(lane));
        Values entry{value, b.add(position.index, lane)};
        b.when(ranksBefore(b, entry, best.get(last)), [&] { insert(entry); });
      });
    });
  }

  /// Visits the lanes where `mask` holds, in order.
  void forEachLane(Value mask, function_ref<void(Value)> visit) {
    auto width = static_cast<int32_t>(lanesOf(mask));
    if (width == 1)
      return b.when(mask, [&] { visit(b.index(0)); });
    Value numbers = arith::ConstantOp::create(
        b, b.getI32VectorAttr(llvm::to_vector(llvm::seq(width))));
    Value none = b.integer(width, b.getI32Type());
    auto findFirst = [&](Value lanes) {
      return Monoid::of(ReduceKind::Min, none.getType())
          .foldLanes(b, {b.select(lanes, numbers, none)}, 1)
          .front();
    };
    repeatWhile(
        findFirst(mask), [&](Value lane) { return b.less(lane, none); },
        [&](Value lane) {
          visit(b.fold<arith::IndexCastOp>(b.getIndexType(), lane));
          return findFirst(b.both(mask, b.less(lane, numbers)));
        });
  }

  /// Gives the first value for which `goesOn` fails.
  Value repeatWhile(Value first, function_ref<Value(Value)> goesOn,
                    function_ref<Value(Value)> step) {
    auto loop =
        scf::WhileOp::create(b, first.getType(), first, nullptr, nullptr);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(loop.getBeforeBody());
    Value tested = loop.getBeforeArguments().front();
    scf::ConditionOp::create(b, goesOn(tested), tested);
    b.setInsertionPointToEnd(loop.getAfterBody());
    scf::YieldOp::create(b, step(loop.getAfterArguments().front()));
    return loop.getResult(0);
  }

  /// Moves entries down, from the last, until `entry` has its place.
  void insert(const Values &entry) {
    auto above = [&](Value rank) {
      return best.get(b.max(b.add(rank, -1), b.index(0)));
    };
    Value place = repeatWhile(
        last,
        [&](Value rank) {
          return b.both(b.less(b.index(0), rank),
                        ranksBefore(b, entry, above(rank)));
        },
        [&](Value rank) {
          best.set(rank, above(rank));
          return b.add(rank, -1);
        });
    best.set(place, entry);
  }

  TopKOp op;
  Schedule schedule;
  Value size, last;
  RankedList best;
};
} // namespace

std::unique_ptr<Reduction>
softmax::createTopKReduction(Scope &row, TopKOp op, const Schedule &schedule) {
  return std::make_unique<TopKReduction>(row, op, schedule);
}
