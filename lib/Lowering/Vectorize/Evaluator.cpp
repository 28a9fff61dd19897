#include "Vectorize/Evaluator.h"

#include "Support/Buffers.h"
#include "Support/Combine.h"
#include "Support/Slices.h"
#include "Vectorize/LaneComparison.h"
#include "Vectorize/Matrices.h"
#include "Vectorize/ShiftedLoads.h"
#include "Vectorize/Staging.h"
#include "Vectorize/Transposed.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

bool Evaluator::canDefer(Operation *op) {
  if (auto contract = dyn_cast<ContractOp>(op))
    return getStagedFactor(contract) != nullptr;
  return isa<LoadOp, SlotOp, MergeOp, DecayOp>(op) ||
         op->hasTrait<OpTrait::Elementwise>();
}

void Evaluator::forget(ValueRange values) {
  for (Value value : values)
    known.erase(value);
}

void Evaluator::defer(Operation *op) {
  if (auto load = dyn_cast<LoadOp>(op); load && !isStaged(load))
    loads.emplace_back(load, load);
  if (ContractOp product = getMatrixProduct(op, grid.variance)) {
    // A chained one is built with its sum alone.
    if (product != op)
      loads.pop_back();
    loads.emplace_back(getStagedFactor(product), op->getResult(0));
  }
  // What all tiles share keeps its place.
  for (Value result : op->getResults())
    if (grid.variance.axesOf(result).empty())
      get(result);
}

void Evaluator::finishLoads(Value buffer) {
  llvm::erase_if(loads, [&](std::pair<LoadOp, Value> deferred) {
    auto [load, result] = deferred;
    if (buffer && load.getBuffer() != buffer &&
        (isPrivate(buffer) || isPrivate(load.getBuffer())))
      return false;
    flatten(result, result);
    return true;
  });
}

void Evaluator::define(Value value, const Point &point, Value built) {
  size_t place = grid.locate(value, point);
  Values &all = known[value];
  all.resize(std::max(all.size(), place + 1));
  all[place] = built;
}

Value Evaluator::spellOut(const Tile &tile, Value first) {
  if (tile.width == 1)
    return first;
  return b.add(first, vector::StepOp::create(
                          b, VectorType::get(tile.width, b.getIndexType())));
}

Value Evaluator::get(Value value, const Point &point) {
  if (!launch.getRegion().isAncestor(value.getParentRegion()) ||
      llvm::is_contained(launch.getBody()->getArguments(), value))
    return value;
  if (getRange(value)) {
    const Tile &tile = grid.getTile(value, point);
    return spellOut(tile, tile.index);
  }
  size_t place = grid.locate(value, point);
  if (const Values &all = known[value]; place >= all.size() || !all[place])
    build(cast<OpResult>(value), point);
  return known[value][place];
}

Values Evaluator::get(ValueRange values, const Point &point) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return get(value, point); });
}

Values Evaluator::flatten(ValueRange values, ValueRange shapes) {
  Values flat;
  for (auto [value, shape] : llvm::zip(values, shapes))
    for (const Point &point : grid.listPoints(shape))
      flat.push_back(
          b.spread(get(value, point), grid.countLanes(shape, point)));
  return flat;
}

void Evaluator::unflatten(ValueRange values, ValueRange flat) {
  auto next = flat.begin();
  for (Value value : values)
    for (const Point &point : grid.listPoints(value))
      define(value, point, *next++);
}

void Evaluator::build(OpResult result, const Point &point) {
  Operation *op = result.getOwner();
  if (auto load = dyn_cast<LoadOp>(op))
    return buildLoad(load, point);
  if (getMatrixProduct(op, grid.variance))
    return multiplyMatrices(b, grid, *this, op, point);
  if (auto merge = dyn_cast<MergeOp>(op))
    return buildMerge(merge, point);
  if (auto slot = dyn_cast<SlotOp>(op)) {
    const Tile &tile = grid.getTile(slot.getAxis(), point);
    return define(result, point, spellOut(tile, tile.slot));
  }
  Value axis = grid.findWideAxis(grid.variance.axesOf(result), point);
  if (auto compare = dyn_cast<arith::CmpIOp>(op); compare && axis)
    if (auto lanes = LaneComparison::match(compare, axis, grid.variance)) {
      const Tile &tile = grid.getTile(axis, point);
      const Window &window = grid.getWindow(axis);
      int64_t step = window.fragmentStep;
      auto count = static_cast<int64_t>(window.tiles.size());
      return define(
          result, point,
          lanes->build(b, step == 0 ? tile.index : window.tiles.front().index,
                       step * Grid::getNumber(axis, point), tile.width,
                       std::max(step * count, tile.width),
                       get(lanes->scalars, point)));
    }
  buildElementwise(op, point);
}

void Evaluator::buildElementwise(Operation *op, const Point &point) {
  int64_t lanes = grid.countLanes(op->getResult(0), point);
  Values operands = get(op->getOperands(), point);
  // A select takes a scalar condition as it is, which is far cheaper.
  for (Value &operand :
       llvm::drop_begin(operands, isa<arith::SelectOp>(op) ? 1 : 0))
    operand = b.spread(operand, lanes);
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  for (auto [result, built] : llvm::zip(op->getResults(), copy->getResults())) {
    built.setType(withLanes(built.getType(), lanes));
    define(result, point, built);
  }
}

void Evaluator::buildMerge(MergeOp op, const Point &point) {
  Values lhs = get(op.getLhs(), point), rhs = get(op.getRhs(), point);
  for (auto [result, left, right] : llvm::zip(op.getResults(), lhs, rhs)) {
    left = b.spread(left, grid.countLanes(result, point));
    right = b.spread(right, lanesOf(left));
  }
  auto merge = MergeOp::create(b, lhs, rhs, op.getLazy());
  for (auto [result, built] : llvm::zip(op.getResults(), merge.getResults()))
    define(result, point, built);
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

const Memory &Evaluator::getMemory(Value buffer) {
  Value built = get(buffer);
  std::unique_ptr<Memory> &memory = memories[built];
  if (!memory) {
    CodeBuilder atDefinition(launch);
    if (isPrivate(built))
      atDefinition.setInsertionPointAfterValue(built);
    memory = std::make_unique<Memory>(atDefinition, built);
  }
  return *memory;
}

Value Evaluator::getLane(Value index, const Point &point, int64_t lane,
                         bool isPadded) {
  Operation *op = index.getDefiningOp();
  if (grid.countLanes(index, point) == 1)
    return get(index, point);
  if (getRange(index)) {
    const Tile &tile = grid.getTile(index, point);
    return isPadded ? b.add(tile.index, lane) : tile.getLaneIndex(b, lane);
  }
  if (auto slot = dyn_cast_or_null<SlotOp>(op))
    return b.add(grid.getTile(slot.getAxis(), point).slot, lane);
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                       arith::DivUIOp>(op))
    return b.lane(get(index, point), lane);
  Values operands =
      llvm::map_to_vector<4>(op->getOperands(), [&](Value operand) {
        return getLane(operand, point, lane, isPadded);
      });
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}

Place Evaluator::getPlace(AccessOpInterface access, const Point &point) {
  Values axes = grid.variance.axesOf(access.getIndices());
  Value wide = grid.findWideAxis(axes, point);
  Place place{grid.intersect(b, axes, point), {}, std::nullopt};
  bool isPadded = access->hasAttr("padded");
  // A load for a row past the end repeats the last, so it needs no branch.
  Values indices(access.getIndices());
  DenseMap<Value, Value> repeated;
  if (isa<LoadOp>(*access) && !isPadded) {
    for (Value axis : axes)
      if (Value nearest = grid.getTile(axis, point).nearest;
          nearest && llvm::all_of(indices, [&](Value index) {
            // A pick has chosen an index that is in range.
            return index == axis || index.getDefiningOp<arith::SelectOp>() ||
                   !grid.variance.varies(index, axis);
          }))
        repeated[axis] = nearest;
    llvm::erase_if(axes, [&](Value axis) { return repeated.contains(axis); });
    place.tile = grid.intersect(b, axes, point);
  }
  if (isPadded) {
    place.tile.lanes = nullptr;
    if (!place.tile.sharesSlot)
      place.tile.active = nullptr;
  }
  // A GPU would branch for each lane of a masked run.
  bool isOneRun =
      !wide || (isContiguous(access, wide, grid.variance) &&
                !(place.tile.lanes && getTiling(wide).isFragments()));
  if (auto bytes = access->getAttrOfType<IntegerAttr>("alignment");
      bytes && wide && isOneRun && place.tile.aligned)
    place.alignment = llvm::Align(bytes.getInt());

  const Memory &memory = getMemory(access.getBuffer());
  for (int64_t lane = 0; lane < (isOneRun ? 1 : place.tile.width); ++lane)
    place.offsets.push_back(memory.getOffset(
        b, llvm::map_to_vector(access.getIndices(), [&](Value index) {
          if (Value nearest = repeated.lookup(index))
            return nearest;
          // The last lanes of a folded range may lie past its end.
          return index == wide && !isPadded
                     ? place.tile.getLaneIndex(b, lane)
                     : getLane(index, point, lane, isPadded);
        })));
  return place;
}

Value Evaluator::findQuadAxis(AccessOpInterface access, const Point &point) {
  Values axes = grid.variance.axesOf(access.getIndices());
  Value wide = grid.findWideAxis(axes, point);
  if (!wide || axes.size() != 2 || isContiguous(access, wide, grid.variance))
    return nullptr;
  const Tile &tile = grid.getTile(wide, point);
  Value other = axes[0] == wide ? axes[1] : axes[0];
  const Window &window = grid.getWindow(other);
  return tile.width >= kQuad && llvm::isPowerOf2_64(tile.width) &&
                 !tile.active && window.isConsecutive &&
                 window.tiles.size() % kQuad == 0 &&
                 isContiguous(access, other, grid.variance)
             ? other
             : nullptr;
}

/// A tile that is transposed takes one element of many lines. In its place, it
/// asks for as many elements, in the order of memory.
void Evaluator::prefetchAhead(LoadOp op, Place place, Value quadAxis,
                              Value column) {
  if (!op.getAhead() || place.tile.width == 1 ||
      (!quadAxis && !place.isContiguous()))
    return;
  const Memory &memory = getMemory(op.getBuffer());
  Value offset = place.offsets.front(), laneStride = b.index(0);
  for (auto [ahead, stride] : llvm::zip(*op.getAhead(), memory.strides)) {
    offset = b.add(offset, b.mul(stride, ahead));
    laneStride = ahead != 0 ? stride : laneStride;
  }
  if (quadAxis) {
    int64_t length = std::max<int64_t>(getTiling(quadAxis).capacity, 1);
    Value passed = b.mul(column, place.tile.width);
    offset = b.add(b.add(b.sub(offset, column), b.rem(passed, length)),
                   b.mul(b.div(passed, length), laneStride));
    place.tile.width *= kQuad;
  }
  place.offsets = {offset};
  memory.prefetch(b, place, /*forWrite=*/false);
}

void Evaluator::buildLoad(LoadOp op, const Point &point) {
  const Memory &memory = getMemory(op.getBuffer());
  auto defineFrom = [&](Value axis, unsigned tile, const Values &bits) {
    for (Value each : bits)
      define(op, Grid::moveTo(point, axis, tile++), memory.fromBits(b, each));
  };
  ArrayRef<Value> axes = grid.variance.axesOf(op.getResult());
  if (op.getShifted() && axes.size() == 1) {
    const Window &window = grid.getWindow(axes.front());
    if (Grid::getNumber(axes.front(), point) < window.shiftable) {
      SmallVector<Place, 0> places;
      for (unsigned tile = 0; tile < window.shiftable; ++tile)
        places.push_back(getPlace(op, Grid::moveTo(point, axes.front(), tile)));
      return defineFrom(axes.front(), 0,
                        loadShifted(b, memory, places, window));
    }
  }
  if (Value axis = op.getCondition() ? nullptr : findQuadAxis(op, point)) {
    unsigned first = Grid::getNumber(axis, point) / kQuad * kQuad;
    Place place = getPlace(op, Grid::moveTo(point, axis, first));
    prefetchAhead(op, place, axis, grid.getWindow(axis).tiles[first].index);
    return defineFrom(axis, first, loadTransposed(b, memory, place));
  }
  Place place = getPlace(op, point);
  prefetchAhead(op, place);
  if (op.getCondition())
    place.tile.active =
        b.both(place.tile.active, get(op.getCondition(), point));
  define(op, point, memory.fromBits(b, memory.loadBits(b, place)));
}

void Evaluator::add(StoreOp op) {
  const Memory &memory = getMemory(op.getBuffer());
  Monoid sum = Monoid::of(ReduceKind::Add, op.getValue().getType());
  Values axes = grid.variance.axesOf(op->getOperands());
  for (const Point &point : grid.listPoints(op->getOperands())) {
    Tile existing = grid.intersect(b, axes, point);
    Values terms{b.spread(get(op.getValue(), point), existing.width)};
    Place place = getPlace(op, point);
    // Lanes that do not exist may then name an element of those that do.
    if (place.tile.width == 1 || !place.isContiguous())
      terms = sum.mask(b, existing.getLaneMask(b), terms);
    if (place.tile.width == 1)
      terms = foldLanes(b, sum, terms);
    place.tile.active = nullptr;
    b.when(existing.active, [&] { memory.add(b, place, terms.front()); });
  }
}

Value Evaluator::isFirstHolder(StoreOp op) {
  Values axes = grid.variance.axesOf(op.getIndices());
  if (isPrivate(op.getBuffer()) || axes.empty() ||
      !getTiling(axes.front()).isFragments())
    return nullptr;
  int64_t alike = getTiling(axes.front()).group - 1;
  for (Value axis : axes)
    alike &= ~((getTiling(axis).workers - 1) * getTiling(axis).stride);
  return alike == 0
             ? nullptr
             : b.equal(b.both(launch.getWorker(), b.index(alike)), b.index(0));
}

void Evaluator::store(StoreOp op) {
  finishLoads(op.getBuffer());
  if (isStaged(op))
    return storeStaged(b, grid, *this, op);
  if (op.getAdds())
    return add(op);
  // Loads need then not wait for stores that might alias.
  if (!isPrivate(op.getBuffer()))
    flatten(op.getValue(), op.getValue());
  const Memory &memory = getMemory(op.getBuffer());
  for (const Point &point : grid.listPoints(op.getIndices())) {
    Value axis = findQuadAxis(op, point);
    if (!axis) {
      Value bits = memory.toBits(b, get(op.getValue(), point));
      Place place = getPlace(op, point);
      place.tile.active = b.both(place.tile.active, isFirstHolder(op));
      memory.storeBits(b, place, bits, op.getNontemporal());
    } else if (unsigned first = Grid::getNumber(axis, point);
               first % kQuad == 0) {
      Place place = getPlace(op, point);
      Values bits;
      for (unsigned tile = first; tile < first + kQuad; ++tile) {
        Value value = get(op.getValue(), Grid::moveTo(point, axis, tile));
        bits.push_back(b.spread(memory.toBits(b, value), place.tile.width));
      }
      storeTransposed(b, memory, place, bits);
    }
  }
}

void Evaluator::prefetch(PrefetchOp op) {
  for (const Point &point : grid.listPoints(op.getIndices()))
    if (Value wide =
            grid.findWideAxis(grid.variance.axesOf(op.getIndices()), point);
        wide && isContiguous(op, wide, grid.variance))
      getMemory(op.getBuffer()).prefetch(b, getPlace(op, point), op.getWrite());
}
