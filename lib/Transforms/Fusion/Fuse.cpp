// Decides which kernels to merge, and in what order.

#include "Concatenation.h"
#include "Cost.h"
#include "Merge.h"
#include "Parts.h"
#include "Reshapes.h"
#include "softmax/Schedule/Products.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_FUSEPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// Leaves room for what widening and the rules add.
static constexpr unsigned kMaxFusedOps = kMaxKernelOps / 4;
/// Each sweep recomputes the ones before it, so a long chain costs more fused.
static constexpr unsigned kMaxFusedSweeps = 4;
/// The most ops that are cheaper to repeat than to store.
static constexpr unsigned kMaxRepeatedOps = 16;

namespace {
/// The producers that a round takes; each round also takes those before it.
/// Small groups form first, so that a cut falls between two of them.
enum class Round : uint8_t {
  /// Those with no ops: broadcasts, transposes and constants.
  Views,
  /// Those with one consumer, but for finished rows that it would sweep again.
  Groups,
  /// Any with one consumer.
  Chains,
  /// Earlier kernels that sweep the same rows of the same tensor.
  Siblings,
  /// Those that are needed elsewhere too.
  Shared
};

class Fuser {
public:
  Fuser(Block &block, Round round) : block(block), round(round) {}
  void run();

private:
  KernelOp absorbAny(KernelOp consumer);
  KernelOp absorb(KernelOp producer, KernelOp consumer);
  KernelOp absorbSole(KernelOp producer, KernelOp consumer);
  KernelOp absorbShared(KernelOp producer, KernelOp consumer);
  KernelOp absorbSibling(KernelOp sibling, KernelOp consumer);
  KernelOp absorbWithScores(KernelOp producer, KernelOp consumer,
                            const MergeOptions &options = {});
  KernelOp absorbKeeping(KernelOp producer, KernelOp consumer);
  SmallVector<Operation *> findEarlyUsers(KernelOp producer,
                                          KernelOp consumer) const;
  KernelOp mergeIfGainful(KernelOp producer, KernelOp consumer,
                          const MergeOptions &options = {}) const;
  KernelOp getProducer(Value input) const;
  SetVector<KernelOp> findSiblings(KernelOp consumer) const;

  Block &block;
  Round round;
  /// `isBeforeInBlock` would number the block anew after most merges.
  DenseMap<Operation *, unsigned> positions;
};
} // namespace

static bool isFusible(KernelOp kernel) {
  return kernel && kernel.hasPureTensorSemantics() && !kernel.getSchedule();
}

static bool isOnlyUsedBy(KernelOp producer, KernelOp consumer) {
  return llvm::all_of(producer->getUsers(),
                      [&](Operation *user) { return user == consumer; });
}

/// Whether a dot product in `consumer` visits `producer`'s elements repeatedly.
static bool isContractedAgain(KernelOp producer, KernelOp consumer,
                              const KernelCost &cost) {
  if (!cost.contracts || !cost.rowAxis || cost.writesRows)
    return false;
  return llvm::any_of(llvm::enumerate(consumer.getInputs()), [&](auto input) {
    AxisSet axes = AxisSet::of(consumer.getMap(input.index()));
    return input.value().getDefiningOp() == producer &&
           axes.contains(*cost.rowAxis) && !axes.contains(cost.batchAxes);
  });
}

/// Blocks can add to an output in memory only while it is a plain sum.
static bool spoilsAddition(KernelOp producer, KernelOp merged) {
  auto before = ProductAxes::find(producer, AxisAnalysis(producer));
  return before && !before->additions.empty() &&
         !ProductAxes::find(merged, AxisAnalysis(merged));
}

/// Has the uses of `consumer`, and of the `kept` results, use `merged`.
static void replace(KernelOp consumer, ArrayRef<OpResult> kept,
                    KernelOp merged) {
  consumer->replaceAllUsesWith(
      merged.getResults().take_front(consumer.getNumResults()));
  consumer.erase();
  for (auto [old, result] :
       llvm::zip(kept, merged.getResults().take_back(kept.size())))
    OpResult(old).replaceAllUsesWith(result);
}

KernelOp Fuser::getProducer(Value input) const {
  auto producer = input.getDefiningOp<KernelOp>();
  return isFusible(producer) && producer->getBlock() == &block ? producer
                                                               : nullptr;
}

KernelOp Fuser::mergeIfGainful(KernelOp producer, KernelOp consumer,
                               const MergeOptions &options) const {
  KernelCost first(producer), second(consumer);
  if (first.ops != 0 && second.ops != 0 &&
      first.ops + second.ops > kMaxFusedOps)
    return nullptr;
  if (first.hasCostlyOps && isContractedAgain(producer, consumer, second))
    return nullptr;
  KernelOp merged = merge(producer, consumer, options);
  if (!merged)
    return nullptr;

  KernelCost both(merged);
  bool addsSweep = both.sweeps > std::max(first.sweeps, second.sweeps);
  // Rows that only had their max subtracted still wait for their sum.
  bool sweepsAgain =
      addsSweep && first.writesRows && !first.reducesOnlyToMaxima;
  // As attention's logsumexp does, which has fewer axes than its output
  // already.
  bool finishesResult = !first.outputsShareRows && second.reductions == 0 &&
                        merged.getNumAxes() == producer.getNumAxes();
  if (both.strayReductions > first.strayReductions + second.strayReductions ||
      both.ops > std::max({kMaxFusedOps, first.ops, second.ops}) ||
      (addsSweep && both.sweeps > kMaxFusedSweeps) ||
      (sweepsAgain && round < Round::Chains) ||
      (first.reductions > 1 && spoilsAddition(producer, merged)) ||
      (!options.kept.empty() && !both.outputsShareRows && !finishesResult)) {
    merged.erase();
    return nullptr;
  }
  replace(consumer, options.kept, merged);
  return merged;
}

/// The one case in which repeating reductions pays: dot products are swept
/// several times, only to be reduced against another operand along the same
/// axis. The rules make that one sweep, and the products are never stored.
KernelOp Fuser::absorbWithScores(KernelOp producer, KernelOp consumer,
                                 const MergeOptions &options) {
  KernelCost rows(producer), sum(consumer);
  if (!sum.contracts || !sum.reducesOnlyAlongRows || sum.writesRows ||
      rows.sweeps < 2 || !rows.hasCostlyOps || rows.innerReductions != 0)
    return nullptr;
  for (auto [input, buffer] : llvm::enumerate(producer.getInputs())) {
    KernelOp scores = getProducer(buffer);
    if (!scores || !isOnlyUsedBy(scores, producer) ||
        !producer.getMap(input).isFunctionOfDim(rows.rowAxis.value_or(0)))
      continue;
    KernelCost products(scores);
    if (!products.contracts || products.reductions != 1)
      continue;
    OwningOpRef<KernelOp> half = merge(producer, consumer, options);
    // The depth stays an axis of its own, even where keys are values too.
    OwningOpRef<KernelOp> whole =
        half ? merge(scores, *half, {{}, /*reusesAxes=*/false}) : nullptr;
    if (!whole)
      continue;
    KernelCost all(*whole);
    if (all.rowAxis != sum.rowAxis || all.sweeps > rows.sweeps ||
        all.reductions > rows.reductions + sum.reductions + 1 ||
        all.writesRows || all.ops > kMaxFusedOps)
      continue;
    // The rules leave one sweep along the keys, and one along several sinks.
    // Of two such axes the later is the row's.
    if (rows.strayReductions != 0)
      whole = moveAxisLast(*whole, all.rowAxis.value_or(0));
    replace(consumer, options.kept, *whole);
    return whole.release();
  }
  return nullptr;
}

KernelOp Fuser::absorbSole(KernelOp producer, KernelOp consumer) {
  // Once it is inside a sum over its rows, a pick can no longer join them.
  if (round < Round::Shared && KernelCost(consumer).reductions != 0 &&
      !producer.getBody()->getOps<PickOp>().empty() &&
      llvm::any_of(
          producer.getInputs(),
          [&](Value input) {
            return getProducer(input) &&
                   !isOnlyUsedBy(getProducer(input), producer);
          }))
    return nullptr;
  if (round >= Round::Chains)
    if (KernelOp merged = absorbWithScores(producer, consumer))
      return merged;
  return mergeIfGainful(producer, consumer);
}

/// The ops in front of `consumer` that depend on `producer`, in order.
SmallVector<Operation *> Fuser::findEarlyUsers(KernelOp producer,
                                               KernelOp consumer) const {
  SetVector<Operation *> found;
  found.insert(producer);
  for (size_t next = 0; next < found.size(); ++next)
    for (Operation *user : found[next]->getUsers())
      if (user = block.findAncestorOpInBlock(*user);
          positions.at(user) <= positions.at(consumer) && user != consumer)
        found.insert(user);
  SmallVector<Operation *> early(llvm::drop_begin(found));
  llvm::sort(early, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  return early;
}

/// The results that others need become results of the merged kernel, and those
/// others move behind it.
KernelOp Fuser::absorbKeeping(KernelOp producer, KernelOp consumer) {
  MergeOptions options;
  for (OpResult result : producer.getResults())
    if (llvm::any_of(result.getUsers(),
                     [&](Operation *user) { return user != consumer; }))
      options.kept.push_back(result);
  SmallVector<Operation *> early = findEarlyUsers(producer, consumer);
  if (options.kept.empty() || llvm::any_of(early, [&](Operation *op) {
        return !isa<KernelOp>(op) ||
               llvm::any_of(op->getUsers(), [&](Operation *user) {
                 return consumer->isAncestor(user);
               });
      }))
    return nullptr;
  unsigned position = positions.at(consumer);
  KernelOp merged = absorbWithScores(producer, consumer, options);
  if (!merged)
    merged = mergeIfGainful(producer, consumer, options);
  if (!merged)
    return nullptr;
  for (Operation *op : llvm::reverse(early)) {
    op->moveAfter(merged);
    positions[op] = position;
  }
  return merged;
}

KernelOp Fuser::absorbSibling(KernelOp sibling, KernelOp consumer) {
  if (llvm::is_contained(sibling->getUsers(), consumer) ||
      !(KernelCost(sibling).hasCollectives &&
        KernelCost(consumer).hasCollectives))
    return nullptr;
  return absorbKeeping(sibling, consumer);
}

KernelOp Fuser::absorbShared(KernelOp producer, KernelOp consumer) {
  KernelCost cost(producer);
  bool isCheap = cost.reductions == 0 && !cost.hasCostlyOps &&
                 cost.ops <= kMaxRepeatedOps && cost.fullInputs <= 1;
  if (isCheap && llvm::all_of(producer->getUsers(), llvm::IsaPred<KernelOp>))
    return mergeIfGainful(producer, consumer);

  return absorbKeeping(producer, consumer);
}

KernelOp Fuser::absorb(KernelOp producer, KernelOp consumer) {
  if (producer.getBody()->without_terminator().empty())
    return mergeIfGainful(producer, consumer);
  if (round >= Round::Groups && isOnlyUsedBy(producer, consumer))
    return absorbSole(producer, consumer);
  return round >= Round::Shared ? absorbShared(producer, consumer) : nullptr;
}

/// Erases `kernel` if nothing uses it, and likewise the kernels before it.
static void eraseIfUnused(KernelOp kernel) {
  if (!kernel->use_empty())
    return;
  SetVector<KernelOp> producers;
  for (Value input : kernel.getInputs())
    if (auto producer = input.getDefiningOp<KernelOp>())
      producers.insert(producer);
  kernel.erase();
  for (KernelOp producer : producers)
    if (producer->use_empty())
      producer.erase();
}

KernelOp Fuser::absorbAny(KernelOp consumer) {
  unsigned position = positions.at(consumer);
  SetVector<KernelOp> producers;
  for (Value input : consumer.getInputs())
    if (KernelOp producer = getProducer(input))
      producers.insert(producer);
  for (KernelOp producer : producers) {
    if (KernelOp merged = absorb(producer, consumer)) {
      positions[merged] = position;
      eraseIfUnused(producer);
      return merged;
    }
  }
  for (KernelOp sibling : findSiblings(consumer)) {
    if (KernelOp merged = absorbSibling(sibling, consumer)) {
      positions[merged] = position;
      eraseIfUnused(sibling);
      return merged;
    }
  }
  return nullptr;
}

/// The last earlier reader of each input that spans all axes. Trying every pair
/// would take quadratic time.
SetVector<KernelOp> Fuser::findSiblings(KernelOp consumer) const {
  SetVector<KernelOp> siblings;
  if (round != Round::Siblings)
    return siblings;
  for (auto [number, input] : llvm::enumerate(consumer.getInputs())) {
    if (AxisSet::of(consumer.getMap(number)).list().size() !=
        consumer.getNumAxes())
      continue;
    KernelOp last;
    for (Operation *user : input.getUsers())
      if (isFusible(dyn_cast<KernelOp>(user)) && user->getBlock() == &block &&
          positions.at(user) < positions.at(consumer) &&
          (!last || positions.at(last) < positions.at(user)))
        last = cast<KernelOp>(user);
    if (last)
      siblings.insert(last);
  }
  return siblings;
}

void Fuser::run() {
  for (auto [position, op] : llvm::enumerate(block))
    positions[&op] = position;
  for (KernelOp kernel : llvm::make_early_inc_range(block.getOps<KernelOp>()))
    while (isFusible(kernel))
      kernel = absorbAny(kernel);
}

namespace {
struct Fuse : softmax::impl::FusePassBase<Fuse> {
  void runRounds(Round last) {
    SetVector<Block *> blocks;
    getOperation()->walk(
        [&](KernelOp kernel) { blocks.insert(kernel->getBlock()); });
    for (int round = 0; round <= static_cast<int>(last); ++round)
      for (Block *block : blocks)
        Fuser(*block, static_cast<Round>(round)).run();
  }

  /// Among other things, this frees results of uses that only ask for a size.
  void simplify(bool movesReshapes) {
    RewritePatternSet patterns(&getContext());
    KernelOp::getCanonicalizationPatterns(patterns, &getContext());
    tensor::DimOp::getCanonicalizationPatterns(patterns, &getContext());
    tensor::EmptyOp::getCanonicalizationPatterns(patterns, &getContext());
    patterns.add(resolveDimOfConcatenation);
    if (movesReshapes)
      populateReshapePatterns(patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }

  void fuse() {
    simplify(/*movesReshapes=*/false);
    // Only once a group has formed is it known which of its axes are reduced,
    // and so must not be split.
    runRounds(Round::Groups);
    simplify(/*movesReshapes=*/true);
    runRounds(Round::Shared);
    simplify(/*movesReshapes=*/false);
  }

  void runOnOperation() override {
    fuse();
    // By now all that lies between a concatenation and its slice is one kernel.
    while (readPartsOfConcatenations(getOperation()))
      fuse();
  }
};
} // namespace
