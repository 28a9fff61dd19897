// Writes out what a sweep does with each block:
//
//   m, d = sweep block in j {       m, d = sweep block in j carry(m0, d0) {
//     online x over block     =>      mb = max x over block
//   }                                 db = sum exp(x - mb) over block
//                                     merge (m0, d0), (mb, db)
//                                   }

#include "Decompose/Blocked.h"
#include "Decompose/Halves.h"
#include "Decompose/Hidden.h"
#include "Decompose/Recurrence.h"
#include "Decompose/TopK.h"
#include "Support/Buffers.h"
#include "Support/Combine.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Dialect/Masks.h"
#include "softmax/Lowering/Passes.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Decomposer {
public:
  explicit Decomposer(LaunchOp launch) : launch(launch), variance(launch) {}
  void run();

private:
  /// One reduction of a sweep with several blocks.
  struct Carried {
    ReductionOpInterface reduction;
    Recurrence recurrence;
    Values results, state;
    /// Hold the state if it is too large for registers.
    SmallVector<Stash, 0> stashes;
  };

  Carried start(SweepOp sweep, ReductionOpInterface reduction);
  void extend(Carried &carried);
  void decompose(SweepOp sweep);
  Expansion expand(CodeBuilder &b, OnlineOp op, bool isConditional);

  LaunchOp launch;
  Variance variance;
  /// For a score and an axis, the max within the current block.
  DenseMap<std::pair<Value, Value>, Value> blockMaxima;
};
} // namespace

static Values loadAll(CodeBuilder &b, ArrayRef<Stash> stashes) {
  return llvm::map_to_vector<4>(
      stashes, [&](const Stash &stash) { return stash.load(b); });
}

static void storeAll(CodeBuilder &b, ArrayRef<Stash> stashes,
                     const Values &values) {
  for (auto [stash, value] : llvm::zip(stashes, values))
    stash.store(b, value);
}

Expansion Decomposer::expand(CodeBuilder &b, OnlineOp op, bool isConditional) {
  std::pair<Value, Value> key(op.getScore(), op.getAxis());
  Expansion expansion = expandBlocked(b, op, variance);
  if (!isConditional)
    blockMaxima[key] = expansion.results.front();
  return expansion;
}

Decomposer::Carried Decomposer::start(SweepOp sweep,
                                      ReductionOpInterface reduction) {
  CodeBuilder b(sweep);
  Recurrence recurrence(reduction, variance);
  Carried carried{reduction,
                  recurrence,
                  getCombinedResults(sweep, reduction),
                  recurrence.start(b),
                  {}};
  if (!getTiling(sweep.getOuter()).products)
    return carried;
  for (auto [member, value] : llvm::enumerate(carried.state))
    carried.stashes.emplace_back(
        launch, value.getType(),
        variance.axesOf(carried.results[member % carried.results.size()]));
  storeAll(b, carried.stashes, std::exchange(carried.state, {}));
  return carried;
}

/// Takes the state past one block.
void Decomposer::extend(Carried &carried) {
  CodeBuilder b(carried.reduction);
  b.setInsertionPointAfter(carried.reduction);
  Expansion block{Values(carried.reduction->getResults()), {}};
  Value seen;
  auto online = dyn_cast<OnlineOp>(*carried.reduction);
  if (online && getTiling(online.getAxis()).isFragments()) {
    carried.state = expandUnderRunningMax(b, online, carried.state, variance);
    return;
  }
  if (online && online.getBlock()) {
    b.setInsertionPoint(online);
    if (getRange(online.getAxis()).getSkip())
      seen =
          buildIsSeen(b, online.getScore(), online->hasAttr(OnlineOp::kHides));
    block = expand(b, online, seen != nullptr);
  }
  auto advance = [&] {
    if (carried.stashes.empty())
      return carried.recurrence.extend(b, carried.state, block.results);
    storeAll(b, carried.stashes,
             carried.recurrence.extend(b, loadAll(b, carried.stashes),
                                       block.results));
    return Values();
  };
  if (!seen) {
    carried.state = advance();
    return;
  }

  carried.state = b.update(MaybeOp::create(b, seen), carried.state, advance);
  auto branch = cast<scf::IfOp>(*std::prev(b.getInsertionPoint()));
  for (auto [store, ifHidden] : block.kept) {
    b.setInsertionPoint(branch.elseYield());
    Value value = b.real(ifHidden, store.getValue().getType());
    cast<StoreOp>(b.clone(*store)).getValueMutable().set(value);
  }
  // All workers that share an inner sum take the same branch.
  sinkInto(branch, [&](Operation *op) {
    return isa<AllReduceOp>(op) ||
           llvm::is_contained(llvm::make_first_range(block.kept), op);
  });
}

void Decomposer::decompose(SweepOp sweep) {
  SmallVector<Carried, 0> all;
  Values first;
  for (ReductionOpInterface reduction : listYieldedReductions(sweep))
    first.append(all.emplace_back(start(sweep, reduction)).state);

  CodeBuilder b(sweep);
  auto loop =
      SweepOp::create(b, ValueRange(first).getTypes(), sweep.getOuter(), first);
  loop.getRegion().takeBody(sweep.getRegion());
  Block *body = loop.getBody();
  Values next;
  for (auto [number, carried] : llvm::enumerate(all)) {
    // What nothing else uses may move under this reduction's test, so the
    // terminator holds on to all the others.
    Values others = next;
    for (Carried &later : llvm::drop_begin(all, number + 1))
      llvm::append_range(others, later.reduction->getResults());
    body->getTerminator()->setOperands(others);
    for (Value &value : carried.state)
      value = body->addArgument(value.getType(), b.getLoc());
    extend(carried);
    next.append(carried.state);
  }
  body->getTerminator()->setOperands(next);

  ResultRange last = loop.getResults();
  for (Carried &carried : all) {
    Values state = loadAll(b, carried.stashes);
    llvm::append_range(state, last.take_front(carried.state.size()));
    last = last.drop_front(carried.state.size());
    for (auto [result, settled] :
         llvm::zip(carried.results, carried.recurrence.settle(b, state)))
      result.replaceAllUsesWith(settled);
  }
  sweep.erase();
}

void Decomposer::run() {
  // The innermost come first, while the snapshot still knows their values.
  SmallVector<SweepOp> sweeps = listOps<SweepOp>(launch);
  SmallVector<OpOperand *> masked;
  // Masking a factor replaces its contraction.
  SmallVector<ContractOp> contracts;
  for (ContractOp contract : listOps<ContractOp>(launch)) {
    if (OpOperand *factor = findMaskableFactor(contract, variance))
      masked.push_back(factor);
    else
      contracts.push_back(contract);
  }
  for (SweepOp sweep : llvm::reverse(sweeps)) {
    if (!sweep.getCarried().empty() || getTiling(sweep.getOuter()).once)
      continue;
    MaybeOp adds = getRange(sweep.getOuter()).getSkip()
                       ? askWhetherBlockAdds(sweep)
                       : nullptr;
    // Staging needs a test to take ahead.
    if (!adds && isColumns(sweep.getOuter())) {
      CodeBuilder b(sweep.getBody()->getTerminator());
      adds = MaybeOp::create(b, b.constant(b.getBoolAttr(true)));
    }
    if (sweep.getNumResults() != 0)
      decompose(sweep);
    if (adds)
      guardBlock(adds);
  }
  for (OpOperand *factor : masked)
    maskFactor(*factor);
  for (ContractOp contract : contracts)
    prepareFactors(contract, variance);
  CodeBuilder b(launch);
  for (OnlineOp op : listOps<OnlineOp>(launch)) {
    if (op.getBlock())
      expand(b, op, /*isConditional=*/false);
    else
      hideWeights(op);
  }
  llvm::for_each(listOps<MomentsOp>(launch), expandMoments);
  llvm::for_each(listOps<SplitExpOp>(launch), expandSplitExp);
  llvm::for_each(listOps<math::ExpOp>(launch), foldExpOfZero);
  for (OfferOp offer : listOps<OfferOp>(launch))
    decomposeOffer(offer,
                   blockMaxima.lookup({offer.getValue(), offer.getAxis()}));
  launch.walk([](RangeOp range) {
    range.setQuickMax(false);
    range.setSkip(false);
  });
}

namespace {
struct DecomposePass : softmax::impl::DecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(getOperation(), Step::Distribute,
                               Step::Decompose, [](LaunchOp launch) {
                                 Decomposer(launch).run();
                                 return success();
                               })))
      signalPassFailure();
  }
};
} // namespace
