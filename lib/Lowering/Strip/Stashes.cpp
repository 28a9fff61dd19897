#include "Strip/Stashes.h"

#include "Support/Combine.h"
#include "Support/Products.h"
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
  void stashInnerSum(ContractOp contract);
  void stashFactors(ContractOp contract);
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

void Stasher::stashInnerSum(ContractOp contract) {
  // A depth that an output has too was cut first.
  auto strip = dyn_cast<StripOp>(contract->getParentOp());
  if (strip && strip.getAxis() == contract.getAxis())
    reloadAfter(getCombinedResults(strip, contract).front(), strip);
  else
    reloadAfter(contract, contract);
}

/// A factor from outside a strip of values would be computed again in each.
void Stasher::stashFactors(ContractOp contract) {
  auto strip = contract->getParentOfType<StripOp>();
  if (!strip || !sweep->isAncestor(strip) || isQueries(strip.getAxis()))
    return;
  for (OpOperand &use : contract->getOpOperands().take_front(2)) {
    Value factor = use.get();
    auto load = factor.getDefiningOp<LoadOp>();
    if (variance.varies(factor, block) && !(load && load.getPadded()) &&
        !strip.getRegion().isAncestor(factor.getParentRegion()))
      readFactorFrom(contract, factor, store(factor));
  }
}

void Stasher::run() {
  for (auto op : listOps<ReductionOpInterface>(sweep)) {
    if (auto max = dyn_cast<ReduceOp>(*op); max && isWorthStashing(max))
      reloadAfter(max.getValue(), max);
    auto contract = dyn_cast<ContractOp>(*op);
    if (!contract || !getTiling(contract.getAxis()).products)
      continue;
    if (contract.getAxis() == block)
      stashFactors(contract);
    else if (!isQueries(contract.getAxis()) && variance.varies(contract, block))
      stashInnerSum(contract);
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
