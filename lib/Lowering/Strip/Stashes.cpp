#include "Strip/Stashes.h"

#include "Support/Buffers.h"
#include "Support/Slices.h"
#include "Support/Steps.h"

using namespace mlir;
using namespace mlir::softmax;

/// More scores would not stay in the first-level cache.
static constexpr int64_t kMostScores = 4096;

static bool isBefore(Operation *op, Operation *other) {
  Operation *around = other->getBlock()->findAncestorOpInBlock(*op);
  return around && around->isBeforeInBlock(other);
}

namespace {
class Stasher {
public:
  explicit Stasher(SweepOp sweep)
      : sweep(sweep), block(sweep.getAxis()),
        launch(sweep->getParentOfType<LaunchOp>()), variance(launch) {}
  void run();

private:
  bool fitsCache(Value value);
  bool isWorthStashing(ReduceOp max);
  void stashIfAwaited(DecayOp decay);
  bool mayOverwrite(Value value, Operation *store);
  /// Gives the stash, and stores `value` to it just after that is computed.
  Stash store(Value value);
  /// Has the uses of `value` that come after `op` load it.
  void reloadAfter(Value value, Operation *op);

  SweepOp sweep;
  Value block;
  LaunchOp launch;
  Variance variance;
  DenseMap<Value, std::optional<Stash>> stashes;
  /// The latest value that was stashed, and its load.
  Value latest, reloaded;
};
} // namespace

/// Whether `store`, of `value`, leaves no reader of the latest stash behind.
bool Stasher::mayOverwrite(Value value, Operation *store) {
  if (!reloaded || latest.getType() != value.getType() ||
      variance.axesOf(latest) != variance.axesOf(value))
    return false;
  SetVector<Operation *> readers(llvm::from_range, reloaded.getUsers());
  for (size_t next = 0; next < readers.size(); ++next) {
    Operation *op = readers[next];
    if (!isBefore(op, store))
      return false;
    if (op != value.getDefiningOp() && !isa<ReductionOpInterface>(op))
      readers.insert_range(op->getUsers());
  }
  return true;
}

Stash Stasher::store(Value value) {
  if (auto found = stashes.find(value); found != stashes.end())
    return *found->second;
  CodeBuilder b(value.getDefiningOp()->getNextNode());
  Stash stash = mayOverwrite(value, &*b.getInsertionPoint())
                    ? *stashes[latest]
                    : Stash(launch, value.getType(), variance.axesOf(value));
  stash.store(b, value);
  stashes[value] = stash;
  latest = value;
  reloaded = nullptr;
  return stash;
}

void Stasher::reloadAfter(Value value, Operation *op) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &use : value.getUses())
    if (use.getOwner() != op && !isBefore(use.getOwner(), op))
      uses.push_back(&use);
  CodeBuilder b(op->getNextNode());
  reloaded = store(value).load(b);
  for (OpOperand *use : uses)
    use->set(reloaded);
}

bool Stasher::fitsCache(Value value) {
  int64_t count = 1;
  for (Value axis : variance.axesOf(value))
    count *=
        getTiling(axis).order == Order::Interleaved ? 0 : countIndices(axis);
  return count > 0 && count <= kMostScores;
}

bool Stasher::isWorthStashing(ReduceOp max) {
  Value score = max.getValue();
  if (max.getAxis() != block || score.hasOneUse() || stashes.contains(score) ||
      !score.getDefiningOp() || score.getParentBlock() != max->getBlock())
    return false;
  if (getTiling(block).products)
    return max.getKind() == ReduceKind::Max && variance.varies(score, block);
  return max->hasAttr(ReduceOp::kQuick) && fitsCache(score) &&
         isCostly(score, block, variance);
}

/// A variance needs the exponentials again once it has their mean.
void Stasher::stashIfAwaited(DecayOp decay) {
  auto isLater = [&](Value value) {
    return value.getParentBlock() == decay->getBlock() &&
           decay->isBeforeInBlock(value.getDefiningOp());
  };
  Operation *awaited = nullptr;
  for (Operation *user : decay->getUsers())
    for (Operation *op : findSlice(user, isLater))
      if (op != user && llvm::is_contained(decay->getUsers(), op) &&
          isa<ReductionOpInterface>(op) &&
          op->getBlock() == decay->getBlock() &&
          (!awaited || awaited->isBeforeInBlock(op)))
        awaited = op;
  if (awaited && variance.varies(decay, block) && fitsCache(decay))
    reloadAfter(decay, awaited);
}

void Stasher::run() {
  for (auto op : listOps<ReductionOpInterface>(sweep)) {
    if (auto max = dyn_cast<ReduceOp>(*op); max && isWorthStashing(max))
      reloadAfter(max.getValue(), max);
    auto contract = dyn_cast<ContractOp>(*op);
    if (!contract || !getTiling(contract.getAxis()).products)
      continue;
    if (contract.getAxis() != block) {
      if (variance.varies(contract, block))
        reloadAfter(contract, contract);
      continue;
    }
    // A factor from outside a strip would be computed again in each.
    for (OpOperand &use : contract->getOpOperands().take_front(2)) {
      Value factor = use.get();
      auto strip = contract->getParentOfType<StripOp>();
      if (!strip || !sweep->isAncestor(strip) ||
          !variance.varies(factor, block) || !strip.getMasked() ||
          strip.getLanes() != 1 ||
          strip.getRegion().isAncestor(factor.getParentRegion()))
        continue;
      CodeBuilder b(contract);
      use.set(store(factor).load(b));
    }
  }
  if (!getTiling(block).products)
    for (DecayOp decay : listOps<DecayOp>(sweep))
      stashIfAwaited(decay);
}

void softmax::stashSharedValues(SweepOp sweep) {
  if (getTiling(sweep.getOuter()).products ||
      llvm::any_of(listOps<ReduceOp>(sweep),
                   [](ReduceOp op) { return op->hasAttr(ReduceOp::kQuick); }))
    Stasher(sweep).run();
}
