// Copies the factors of tiled products into buffers of their own, which is
// where their strides and narrow types end:
//
//                                    store q, Q[i, d]
//   sweep block in j {               sweep block in j {
//     contract q, k over d     =>      store k, K[d, block]
//   }                                  contract Q[i, d], K[d, block] over d
//                                    }
//
// One copy of a block's factor then serves all strips of the other.

#include "Pack/Pairs.h"
#include "Pack/Panels.h"
#include "Pack/Stages.h"
#include "Support/Products.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Schedule/Legality.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_PACKPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
class Packer {
public:
  explicit Packer(SweepOp sweep);
  void run();

private:
  bool isInSweep(Value value) {
    return sweep.getRegion().isAncestor(value.getParentRegion());
  }
  bool varies(Value value) {
    return !getRange(value) && !variance.axesOf(value).empty();
  }
  bool isReadAlong(Value factor, Value axis);
  bool needsCopy(ContractOp contract, Value factor);
  Stash packInPlace(Value factor);
  Stash packForBlock(Value factor, Value lanes);
  void packQueryValues();
  void addPrefetches();

  SweepOp sweep;
  LaunchOp launch;
  Variance variance;
  Value queries;
  /// The test that skips a block, if it has one, and where its work starts.
  scf::IfOp branch;
  Operation *work;
};
} // namespace

Packer::Packer(SweepOp sweep)
    : sweep(sweep), launch(sweep->getParentOfType<LaunchOp>()),
      variance(launch) {
  for (RangeOp range : sweep->getBlock()->getOps<RangeOp>())
    if (isQueries(range))
      queries = range;
  // A branch that holds every product can hold their copies too.
  for (scf::IfOp each : sweep.getOps<scf::IfOp>())
    if (each.getCondition().getDefiningOp<MaybeOp>() &&
        listOps<ContractOp>(each).size() == listOps<ContractOp>(sweep).size())
      branch = each;
  work = &(branch ? branch.thenBlock() : sweep.getBody())->front();
}

/// Whether a load of `factor` that has several axes is contiguous along `axis`.
bool Packer::isReadAlong(Value factor, Value axis) {
  return llvm::any_of(findSlice(factor.getDefiningOp(),
                                [&](Value each) { return varies(each); }),
                      [&](Operation *op) {
                        return isa<LoadOp>(op) &&
                               isContiguous(cast<LoadOp>(op), axis, variance) &&
                               variance.axesOf(op->getResult(0)).size() > 1;
                      });
}

bool Packer::needsCopy(ContractOp contract, Value factor) {
  if (auto load = factor.getDefiningOp<LoadOp>(); load && load.getPadded())
    return false;
  if (!isInSweep(factor))
    return true;
  // Each strip of queries has its own, unless the sum runs over them all.
  if (variance.varies(factor, queries))
    return isQueries(contract.getAxis());
  const Tiling &tiling = getTiling(queries);
  if (tiling.lanes > 1 || tiling.capacity > kMostUnpackedStrips * tiling.copies)
    return true;
  return llvm::none_of(variance.axesOf(factor),
                       [&](Value axis) { return isReadAlong(factor, axis); });
}

/// Its copy is made where it is computed, and `--softmax-strip` gives it loops.
Stash Packer::packInPlace(Value factor) {
  Stash stash(launch, factor.getType(), variance.axesOf(factor));
  CodeBuilder b(sweep);
  if (isInSweep(factor))
    b.setInsertionPointAfterValue(factor);
  stash.store(b, factor);
  return stash;
}

/// Each load of the block asks for the same part of the next, unless its lanes
/// lie across the queries.
void Packer::addPrefetches() {
  Value block = sweep.getAxis();
  for (LoadOp load : listOps<LoadOp>(sweep))
    if (llvm::is_contained(load.getIndices(), block) &&
        variance.axesOf(load.getResult()).size() > 1 &&
        (getTiling(block).lanes > 1 || !variance.varies(load, queries)))
      load.setAhead(llvm::map_to_vector(load.getIndices(), [&](Value index) {
        return index == block ? getTiling(block).block : 0;
      }));
}

/// The copy has `lanes` last if the factor has that axis, and otherwise the
/// axis in which its source is contiguous.
Stash Packer::packForBlock(Value factor, Value lanes) {
  Value block = sweep.getAxis();
  Values axes(variance.axesOf(factor));
  bool hasLanes = lanes && variance.varies(factor, lanes);
  if (hasLanes || isReadAlong(factor, block)) {
    llvm::erase(axes, hasLanes ? lanes : block);
    axes.push_back(hasLanes ? lanes : block);
  } else {
    llvm::erase(axes, block);
    axes.insert(axes.begin(), block);
  }
  Stash stash(launch, factor.getType(), axes);

  CodeBuilder b(work);
  Values places = getPlaces(b, axes);
  IRMapping copies;
  Value last = axes.back();
  bool transposes = hasLanes && axes.size() == 2 &&
                    !isReadAlong(factor, last) &&
                    isReadAlong(factor, axes.front());
  int64_t simd = getTiling(hasLanes ? lanes : queries).simd;
  if (transposes) {
    enterStrip(b, last, copies, simd);
    enterStrip(b, axes.front(), copies, 1, kQuad);
  } else {
    for (Value axis : ArrayRef(axes).drop_back())
      enterStrip(b, axis, copies, 1);
    // The lanes past the end of a value must not look like a sum of NaN.
    bool fillsTiles = hasLanes && last != block;
    enterStrip(b, last, copies, fillsTiles ? getTiling(last).lanes : simd, 1,
               fillsTiles);
  }
  cloneSlice(b, factor.getDefiningOp(), copies,
             [&](Value each) { return varies(each); });
  for (Value &place : places)
    place = getRange(place)
                ? copies.lookup(place)
                : b.clone(*place.getDefiningOp(), copies)->getResult(0);
  storePadded(b, copies.lookup(factor), stash.getBuffer(), places);
  return stash;
}

/// What each query brings to every block, such as its saved max, is computed
/// once.
void Packer::packQueryValues() {
  SetVector<Value> inputs(llvm::from_range, getInputs(sweep));
  for (Value value : inputs) {
    auto load = value.getDefiningOp<LoadOp>();
    if (variance.axesOf(value) != ArrayRef(queries) ||
        (load && load.getPadded()) ||
        !(isa<FloatType>(value.getType()) ||
          value.getDefiningOp<arith::CmpFOp>()))
      continue;
    Stash stash = packInPlace(value);
    CodeBuilder b(sweep);
    value.replaceUsesWithIf(stash.load(b), [&](OpOperand &use) {
      return sweep->isAncestor(use.getOwner());
    });
  }
}

void Packer::run() {
  if (!queries)
    return;
  addPrefetches();
  RangeOp range = getRange(sweep.getOuter());
  bool takesPairs = range.getPairs();
  if (takesPairs) {
    range.setPairs(false);
    pairProducts(sweep, work);
    variance = Variance(launch);
  }
  // All is decided first, as the snapshot does not know the copies.
  struct Use {
    ContractOp contract;
    Value factor, lanes;
  };
  SmallVector<Use> uses;
  for (ContractOp contract : listOps<ContractOp>(sweep))
    for (Value factor : contract->getOperands().take_front(2))
      if (isTiledProduct(contract, variance) &&
          !(takesPairs && contract.getWhere()) && needsCopy(contract, factor))
        uses.push_back({contract, factor,
                        isInSweep(factor) && !variance.varies(factor, queries)
                            ? findLaneAxis(contract, variance)
                            : Value()});
  DenseMap<std::pair<Value, Value>, std::optional<Stash>> packed;
  for (auto [contract, factor, lanes] : uses) {
    std::optional<Stash> &stash = packed[{factor, lanes}];
    if (!stash)
      stash = isInSweep(factor) && !variance.varies(factor, queries)
                  ? packForBlock(factor, lanes)
                  : packInPlace(factor);
  }
  // Scores that are stashed for one product serve the others too.
  for (ContractOp contract : listOps<ContractOp>(sweep))
    for (OpOperand &use : contract->getOpOperands().take_front(2)) {
      CodeBuilder b(contract);
      if (auto own =
              packed.lookup({use.get(), findLaneAxis(contract, variance)}))
        use.set(own->load(b));
      else if (auto shared = packed.lookup({use.get(), Value()}))
        readFactorFrom(contract, use.get(), *shared);
    }
  packQueryValues();
  if (!branch || packed.empty())
    return;
  // The test is asked again after the copies, where strips can answer it.
  CodeBuilder b(work);
  Value again = b.clone(*branch.getCondition().getDefiningOp())->getResult(0);
  auto inner = scf::IfOp::create(b, again, /*withElseRegion=*/false);
  inner.thenBlock()->getOperations().splice(
      inner.thenBlock()->begin(), work->getBlock()->getOperations(),
      work->getIterator(), branch.thenYield()->getIterator());
}

static LogicalResult pack(LaunchOp launch) {
  for (SweepOp sweep : listOps<SweepOp>(launch))
    if (getTiling(sweep.getOuter()).products)
      Packer(sweep).run();
  llvm::for_each(listFragmentSweeps(launch), stageFactors);
  for (RangeOp range : listOps<RangeOp>(launch))
    if (range.getPanels()) {
      range.setPanels(false);
      usePanels(launch, range);
    }
  return success();
}

namespace {
struct PackPass : softmax::impl::PackPassBase<PackPass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(getOperation(), Step::Decompose, Step::Decompose,
                               pack)))
      signalPassFailure();
  }
};
} // namespace
