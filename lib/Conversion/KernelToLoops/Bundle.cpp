#include "KernelToLoops/Bundle.h"

#include "KernelToLoops/Rows.h"

using namespace mlir;
using namespace mlir::softmax;

/// Divides `all` into `count` equal parts.
static SmallVector<Values> divide(ArrayRef<Value> all, size_t count) {
  SmallVector<Values> parts;
  for (size_t size = all.size() / count; !all.empty();
       all = all.drop_front(size))
    parts.emplace_back(all.take_front(size));
  return parts;
}

namespace {
/// The members' states, end to end.
class Bundle : public Reduction {
public:
  explicit Bundle(const Reductions &members)
      : Reduction(members.front()->getRow(), {}, {}), members(members) {}

  Values start() override {
    return forEach(
        {}, [](Reduction &member, const Values &) { return member.start(); });
  }

  Values extend(Values running, RowBlock &block) override {
    return forEach(running, [&](Reduction &member, const Values &state) {
      RowBlock own = block.follow(member.getRow());
      return member.extend(state, own);
    });
  }

  Values settle(Values running) override {
    return forEach(running, [](Reduction &member, const Values &state) {
      return member.settle(state);
    });
  }

  Values reduce(RowBlock &block) override {
    return forEach({}, [&](Reduction &member, const Values &) {
      RowBlock own = block.follow(member.getRow());
      return member.reduce(own);
    });
  }

  Value testHidden(const RowBlock &block) override {
    Value all;
    for (const auto &member : members) {
      Value hidden = member->testHidden(block);
      if (!hidden)
        return nullptr;
      all = b.both(all, hidden);
    }
    return all;
  }

  /// Each member publishes its own.
  void publish(const Values &) override {}

private:
  Values forEach(const Values &states,
                 function_ref<Values(Reduction &, const Values &)> action) {
    SmallVector<Values> parts = divide(states, members.size());
    parts.resize(members.size());
    Values all;
    for (auto [member, state] : llvm::zip(members, parts))
      all.append(action(*member, state));
    return all;
  }

  const Reductions &members;
};
} // namespace

SmallVector<Values> softmax::sweepBundle(RowWalk &walk,
                                         const Reductions &members) {
  Reductions bundle;
  bundle.push_back(std::make_unique<Bundle>(members));
  return divide(sweep(walk, bundle, [](RowBlock &) {}).front(), members.size());
}

Value softmax::testBundles(Emission &emission) {
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  if (schedule.bundle == 1)
    return nullptr;
  const Product::Axes &axes = emission.product->axes;
  Value sharers = axes.groupDivisor
                      ? emission.kernel.getDivisors()[*axes.groupDivisor]
                      : b.index(1);
  for (unsigned axis : axes.sharing.list())
    sharers = b.mul(sharers, emission.extents[axis]);
  auto isMultiple = [&](Value count, int64_t unit) {
    return b.equal(b.rem(count, unit), b.index(0));
  };
  Value isOneTile = b.less(emission.extents[axes.value],
                           b.index(schedule.width * schedule.rows + 1));
  return b.both(
      b.both(isOneTile, isMultiple(sharers, schedule.bundle)),
      isMultiple(countRowTiles(emission), schedule.bundle * schedule.rows));
}
