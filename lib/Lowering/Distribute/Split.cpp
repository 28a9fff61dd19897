#include "Distribute/Split.h"

#include "Distribute/Lists.h"
#include "Support/Buffers.h"
#include "Support/Combine.h"
#include "Support/Cut.h"
#include "Support/Fragments.h"
#include "Support/Steps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <numeric>

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// The buffer that holds one result of a sweep for each slice of each unit.
struct Partials {
  Value buffer;
  /// Those along which the result varies.
  Values axes;
};

/// Memory that lasts from one launch to the next.
struct Workspace {
  DenseMap<Value, Partials> partials;
  /// For each list of a top-k, the buffer that holds every slice's.
  DenseMap<Value, Value> lists;
  /// Takes the place of scratch, and has `share` bytes for each slice.
  Value scratch, share;
};

/// Edits one copy of the launch.
class Phase {
public:
  Phase(LaunchOp original, RangeOp row, const Workspace &workspace);

  void divideUnits(int64_t slices, bool keepsBundles);
  /// Each takes a sweep of the original.
  void loadPartials(SweepOp sweep);
  void storePartials(SweepOp sweep);
  void guardOtherStores();

  LaunchOp launch;

private:
  template <typename Op>
  Op getCopy(Op op) {
    return cast<Op>(copies.lookup(op.getOperation()));
  }
  /// The place of one of the unit's slices in the workspace.
  Value getSlot(CodeBuilder &b, Value number) const {
    return b.add(b.mul(unit, tiling.splits), number);
  }
  Values locate(CodeBuilder &b, Value result, Value slice);
  void loadLists(OfferOp offer, SweepOp sweep, Value worker);
  void storeLists(CodeBuilder &b, OfferOp offer);
  void spreadRow(RangeOp rows);
  void moveScratch(CodeBuilder &b, Value slot);

  const Workspace &workspace;
  IRMapping copies;
  RangeOp row;
  const Tiling &tiling;
  Value unit, slice;
  /// The range of a bundle's rows, if a unit has just this one of them.
  Value bundle, member;
  /// Whether a tile has that member. Null if it always does.
  Value exists;
};
} // namespace

/// Those that run along the sweep's own axis.
static SmallVector<OfferOp> listOffers(SweepOp sweep) {
  return llvm::filter_to_vector(listOps<OfferOp>(sweep), [&](OfferOp offer) {
    return offer.getAxis() == sweep.getAxis();
  });
}

static Values getLists(OfferOp offer) {
  return {offer.getValues(), offer.getIndices()};
}

/// Whether it leaves something that later ones need.
static bool hasPartials(SweepOp sweep) {
  return sweep.getNumResults() != 0 || !listOffers(sweep).empty();
}

Phase::Phase(LaunchOp original, RangeOp row, const Workspace &workspace)
    : workspace(workspace), tiling(getTiling(row)) {
  launch = cast<LaunchOp>(OpBuilder(original).clone(*original, copies));
  this->row = getCopy(row);
}

void Phase::moveScratch(CodeBuilder &b, Value slot) {
  for (auto view : listOps<memref::ViewOp>(launch)) {
    Value shift = b.add(b.mul(slot, workspace.share), view.getByteShift());
    view->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    view.getSourceMutable().set(workspace.scratch);
    view.getByteShiftMutable().set(shift);
  }
  launch.getScratchMutable().set(CodeBuilder(launch).index(0));
}

/// Leaves the unit just one row of a tile of fragments, whose columns all
/// threads share. A warp would otherwise merge the slices of 16 rows alone.
void Phase::spreadRow(RangeOp rows) {
  CodeBuilder b(rows);
  for (RangeOp range : getUnitLoop(launch).getOps<RangeOp>()) {
    Tiling own = getTiling(range);
    if (!own.isFragments() || range == row)
      continue;
    bool isOne = range == rows;
    own.copies =
        isOne ? 1 : llvm::divideCeilSigned(countIndices(range), own.group);
    own.workers = isOne ? 1 : own.group;
    own.lanes = own.stride = 1;
    range.setTilingAttr(b.getAttr<TilingAttr>(own));
  }
  rows.getBeginMutable().set(b.add(rows.getBegin(), member));
  exists = b.less(rows.getBegin(), rows.getEnd());
}

/// Only the sweep that reads what a bundle shares gains from taking it whole.
void Phase::divideUnits(int64_t slices, bool keepsBundles) {
  scf::ForOp loop = getUnitLoop(launch);
  int64_t members = 1;
  for (RangeOp range : loop.getOps<RangeOp>())
    if (!keepsBundles && getTiling(range).block == 0 &&
        getTiling(range).copies > 1 && !isColumns(range))
      std::tie(bundle, members) = std::pair(range, countIndices(range));

  CodeBuilder b(launch);
  launch.getUnitsMutable().set(b.mul(launch.getUnits(), slices * members));
  launch.getCostMutable().set(b.div(launch.getCost(), slices * members));
  Value slot = loop.getInductionVar();
  auto uses = llvm::to_vector(llvm::make_pointer_range(slot.getUses()));
  b.setInsertionPointToStart(loop.getBody());
  slice = b.rem(slot, slices);
  member = b.rem(b.div(slot, slices), members);
  unit = b.div(slot, slices * members);
  for (OpOperand *use : uses)
    use->set(unit);
  if (bundle && tiling.isFragments())
    spreadRow(getRange(bundle));
  else if (bundle)
    bundle.replaceAllUsesWith(member);
  if (workspace.scratch)
    moveScratch(b, slot);
  if (slices == 1)
    return;

  // Slices start on whole tiles, so a row's head is that of each.
  b.setInsertionPoint(row);
  int64_t grain = tiling.isFragments() ? tiling.getBlockSpan()
                                       : tiling.lanes * tiling.workers;
  // Under a fold, the begin counts tiles, but the end counts their indices.
  Value end = row.getEnd(), folded = b.ceilDiv(end, tiling.fold);
  Value length = b.mul(b.ceilDiv(folded, slices * grain), grain);
  Value begin = b.min(b.mul(slice, length), folded);
  row.getBeginMutable().set(begin);
  row.getEndMutable().set(b.min(b.mul(b.add(begin, length), tiling.fold), end));
}

Values Phase::locate(CodeBuilder &b, Value result, Value number) {
  Values indices{getSlot(b, number)};
  for (Value original : workspace.partials.at(result).axes) {
    Value axis = copies.lookup(original);
    indices.push_back(axis == bundle ? member : getPlaces(b, axis).front());
  }
  return indices;
}

/// A slice's list becomes that of one worker, and the others get empty ones.
void Phase::loadLists(OfferOp offer, SweepOp sweep, Value worker) {
  CodeBuilder b(getCopy(sweep));
  Monoid best = Monoid::of(ReduceKind::ArgMax, offer.getValue().getType());
  Value isSlice = b.less(worker, b.index(tiling.splits));
  Value slot = getSlot(b, b.select(isSlice, worker, b.index(0)));
  OfferOp copy = getCopy(offer);
  mergeLists(copy);
  b.loop(b.index(0), copy.getCount(), [&](Value rank) {
    Values entry;
    for (Value list : getLists(offer)) {
      LoadOp load = loadPadded(b, workspace.lists.at(list), {slot, rank});
      load.getConditionMutable().assign(isSlice);
      entry.push_back(load);
    }
    for (auto [member, list] :
         llvm::zip(best.mask(b, isSlice, entry), getLists(copy)))
      memref::StoreOp::create(b, member, list, rank);
  });
}

void Phase::storeLists(CodeBuilder &b, OfferOp offer) {
  Value slot = getSlot(b, slice);
  b.loop(b.index(0), getCopy(offer).getCount(), [&](Value rank) {
    for (Value list : getLists(offer))
      storePadded(b, memref::LoadOp::create(b, copies.lookup(list), rank),
                  workspace.lists.at(list), {slot, rank});
  });
}

/// Each worker combines its share of the slices.
void Phase::loadPartials(SweepOp sweep) {
  SweepOp copy = getCopy(sweep);
  CodeBuilder b(copy);
  int64_t workers = tiling.isFragments() ? 1 : tiling.workers;
  Value worker = workers == 1
                     ? b.index(0)
                     : b.rem(b.div(launch.getWorker(), tiling.stride), workers);
  for (ReductionOpInterface reduction : listYieldedReductions(sweep)) {
    Monoid monoid = reduction.getMonoid();
    Values results = getCombinedResults(sweep, reduction), total;
    auto load = [&](Value number, Value isSlice = nullptr) {
      return llvm::map_to_vector<4>(results, [&](Value result) -> Value {
        LoadOp load = loadPadded(b, workspace.partials.at(result).buffer,
                                 locate(b, result, number));
        load.setPadded(!tiling.isFragments());
        if (isSlice && workers > 1)
          load.getConditionMutable().assign(isSlice);
        return load;
      });
    };
    // A pairwise sum is unrolled, which would be too much code for vectors.
    if (!workspace.partials.at(results.back()).axes.empty()) {
      // One thread has all slices of fragments, so it asks for several at once.
      int64_t batch = tiling.isFragments() ? std::gcd(tiling.splits, 16) : 1;
      total =
          b.loop(worker, b.select(exists, b.index(tiling.splits), worker),
                 b.index(workers * batch), monoid.getIdentity(b),
                 [&](Value number, const Values &state) {
                   SmallVector<Values> parts;
                   for (int64_t next = 0; next < batch; ++next)
                     parts.push_back(load(b.add(number, next)));
                   return monoid.combine(b, state, monoid.foldAll(b, parts));
                 });
    } else {
      SmallVector<Values> share;
      for (int64_t first = 0; first < tiling.splits; first += workers) {
        Value number = b.add(worker, first);
        Value isSlice = b.less(number, b.index(tiling.splits));
        share.push_back(monoid.mask(
            b, isSlice, load(b.select(isSlice, number, b.index(0)), isSlice)));
      }
      total = monoid.foldAll(b, share);
    }
    for (auto [result, value] : llvm::zip(results, total))
      copies.lookup(result).replaceAllUsesWith(value);
  }
  for (OfferOp offer : listOffers(sweep))
    loadLists(offer, sweep, worker);
  copy.erase();
}

/// Ends the unit after `sweep`, once its workers have met. Folded lanes do not
/// meet yet, since they will after they have loaded the slices.
void Phase::storePartials(SweepOp sweep) {
  Operation *last = getCopy(sweep);
  while (tiling.fold == 1 && isa<AllReduceOp>(last->getNextNode()))
    last = last->getNextNode();
  Operation *end = last->getBlock()->getTerminator();
  while (end->getPrevNode() != last)
    end->getPrevNode()->erase();

  CodeBuilder b(end);
  for (Value result : sweep.getResults()) {
    Value total = copies.lookup(result);
    if (!total.use_empty()) {
      OpOperand &use = *total.use_begin();
      total = use.getOwner()->getResult(use.getOperandNumber());
    }
    storePadded(b, total, workspace.partials.at(result).buffer,
                locate(b, result, slice))
        .setPadded(!tiling.isFragments());
  }
  for (OfferOp offer : listOffers(sweep))
    storeLists(b, offer);
}

void Phase::guardOtherStores() {
  for (StoreOp store : listOps<StoreOp>(launch)) {
    if (store->getParentOfType<SweepOp>())
      continue;
    CodeBuilder b(store);
    b.when(b.equal(slice, b.index(0)), [&] { b.clone(*store); });
    store.erase();
  }
}

static Workspace allocateWorkspace(LaunchOp launch, ArrayRef<SweepOp> sweeps,
                                   int64_t splits, Values &allocations) {
  CodeBuilder b(launch);
  auto allocate = [&](Type element, Value count, SmallVector<int64_t> shape) {
    shape.insert(shape.begin(), ShapedType::kDynamic);
    return allocations.emplace_back(
        memref::AllocOp::create(b, MemRefType::get(shape, element), count));
  };
  Workspace workspace;
  Variance variance(launch);
  Value slots = b.mul(launch.getUnits(), splits);
  for (SweepOp sweep : sweeps) {
    for (OfferOp offer : listOffers(sweep))
      for (Value list : getLists(offer)) {
        auto type = cast<MemRefType>(list.getType());
        workspace.lists[list] =
            allocate(type.getElementType(), slots, {type.getNumElements()});
      }
    for (Value result : sweep.getResults()) {
      Values axes = putLanesLast(variance.axesOf(result));
      workspace.partials[result] = {
          allocate(result.getType(), slots, getPaddedShape(axes)), axes};
    }
  }
  if (!launch.getScratchBuffer().use_empty()) {
    workspace.share = launch.getScratch();
    workspace.scratch =
        allocate(b.getI8Type(), b.mul(slots, workspace.share), {});
  }
  return workspace;
}

SmallVector<LaunchOp> softmax::splitRows(LaunchOp launch, RangeOp row) {
  SmallVector<SweepOp> sweeps = listSweeps(row);
  bool walksAtEnd = !sweeps.empty() && !hasPartials(sweeps.back());
  llvm::erase_if(sweeps, std::not_fn(hasPartials));
  int64_t splits = getTiling(row).splits;
  Values allocations;
  Workspace workspace = allocateWorkspace(launch, sweeps, splits, allocations);

  SmallVector<LaunchOp> launches;
  for (size_t done = 0; done <= sweeps.size(); ++done) {
    Phase phase(launch, row, workspace);
    bool isLast = done == sweeps.size();
    phase.divideUnits(!isLast || walksAtEnd ? splits : 1, done == 0);
    for (SweepOp sweep : ArrayRef(sweeps).take_front(done))
      phase.loadPartials(sweep);
    if (isLast)
      phase.guardOtherStores();
    else
      phase.storePartials(sweeps[done]);
    launches.push_back(phase.launch);
  }
  CodeBuilder b(launch);
  for (Value buffer : allocations)
    memref::DeallocOp::create(b, buffer);
  launch.erase();
  return launches;
}
