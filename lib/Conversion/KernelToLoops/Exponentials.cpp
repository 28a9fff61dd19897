#include "KernelToLoops/Exponentials.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

/// In elements: past the next block, whose max is read in one burst.
static int64_t getPrefetchDistance(const Schedule &schedule) {
  return schedule.isAcross()
             ? 2 * schedule.width
             : std::clamp<int64_t>(schedule.block, 1024, 4096) + 1024;
}

Value softmax::makeBase(CodeBuilder &b, Value max) {
  Type type = max.getType();
  return b.select(b.equal(max, b.real(-INFINITY, type)), b.real(0, type), max);
}

Value softmax::keepInfinity(CodeBuilder &b, Value score, Value exponential) {
  return b.select(b.equal(score, b.real(INFINITY, score.getType())), score,
                  exponential);
}

Value softmax::clearIfEmpty(CodeBuilder &b, Value max, Value sum) {
  return b.select(b.equal(max, b.real(-INFINITY, max.getType())),
                  b.real(0, sum.getType()), sum);
}

Value softmax::computeExponential(Value score, Tile &tile, Value base,
                                  IntegerAttr bits) {
  CodeBuilder &b = tile.scope.getEmission().b;
  return DecayOp::create(b, b.sub(tile.scope.evaluate(score), base), bits);
}

Exponentials::Exponentials(Scope &row, RowWalk &walk, const Plan &plan,
                           LaunchOp launch, Value unit)
    : row(row), emission(row.getEmission()), b(emission.b), walk(walk),
      peaks(plan.peaks), keepsInOutput(plan.keepsInOutput) {
  if (emission.schedule.residency != Residency::Scratch || peaks.empty())
    return;
  Value bytes = launch.getScratchBuffer(), first = b.index(0), size;
  if (plan.lastingScratch) {
    bytes = plan.lastingScratch;
    size = plan.lastingShare;
    first = b.mul(unit, size);
  } else {
    size = memref::DimOp::create(b, bytes, 0);
  }
  Type type = peaks.front().score.getType();
  scratch =
      memref::ViewOp::create(b, MemRefType::get(ShapedType::kDynamic, type),
                             bytes, first, b.div(size, getByteSize(type)));
}

const Peak *Exponentials::find(Value score) const {
  const Peak *peak = llvm::find_if(
      peaks, [&](const Peak &peak) { return peak.score == score; });
  return peak == peaks.end() ? nullptr : peak;
}

bool Exponentials::keepsInScratch(const Peak &peak) const {
  return scratch && &peak == peaks.begin();
}

/// Slots are whole vectors, unless a SIMD block has an odd size.
static llvm::MaybeAlign getSlotAlignment(const Schedule &schedule, Type type) {
  if (schedule.simd > 1)
    return std::nullopt;
  return llvm::Align(std::min<int64_t>(16, schedule.width * getByteSize(type)));
}

Value Exponentials::load(Value slot, int64_t lanes) {
  Type type = getElementTypeOrSelf(scratch);
  if (lanes == 1)
    return memref::LoadOp::create(b, scratch, slot);
  return vector::LoadOp::create(b, VectorType::get(lanes, type), scratch, slot,
                                false,
                                getSlotAlignment(emission.schedule, type));
}

void Exponentials::store(Value slot, Value value, Value condition) {
  b.when(condition, [&] {
    if (lanesOf(value) == 1)
      memref::StoreOp::create(b, value, scratch, slot);
    else
      vector::StoreOp::create(
          b, value, scratch, slot, false,
          getSlotAlignment(emission.schedule, getElementTypeOrSelf(value)));
  });
}

void Exponentials::keepBase(Value score, RowBlock &block, Value max) {
  const Peak *peak = find(score);
  if (!peak || peak->proportional.empty())
    return;
  if (emission.schedule.residency != Residency::Registers &&
      !keepsInScratch(*peak))
    return;
  // A lone block outlives the sweep, and holds its max itself.
  if (!walk.hasOneBlock())
    store(walk.getBaseSlot(block), max);
  offered.insert(score);
}

Value Exponentials::computeAndKeep(Value score, Tile &tile, Value base) {
  // The exp is where a sweep has time to spare for the next block's loads.
  const Schedule &schedule = emission.schedule;
  if (schedule.overlap && schedule.depth != 0)
    tile.scope.prefetchAlongRow(std::min<int64_t>(schedule.block, 32));
  else if (schedule.overlap)
    tile.scope.prefetch(getPrefetchDistance(schedule));
  const Peak *peak = find(score);
  if (!peak)
    return computeExponential(score, tile, base);
  Value exponential = computeExponential(score, tile, base, peak->bits);
  if (emission.schedule.residency == Residency::Registers)
    tile.kept[score] = exponential;
  if (keepsInScratch(*peak))
    keep(tile,
         peak->proportional.empty() ? tile.scope.evaluate(score) : exponential);
  return exponential;
}

void Exponentials::keep(Tile &tile, Value value) {
  if (beforeKeeping)
    beforeKeeping(tile);
  if (keepsInOutput)
    tile.scope.store(0, value);
  else
    store(tile.slot, value, tile.sharesSlot ? tile.position.active : nullptr);
  filledIn = currentSweep;
}

void Exponentials::keepEmpty(Value score, RowBlock &block) {
  const Peak *peak = find(score);
  if (!peak || !keepsInScratch(*peak))
    return;
  Value lowest = b.real(-INFINITY, score.getType());
  keepBase(score, block,
           b.spread(lowest, row.getLanes(emission.analysis.axesOf(peak->max))));
  Value kept = peak->proportional.empty() ? lowest : b.real(0, score.getType());
  block.forEach([](Tile &) { return Values(); },
                [&](Tile &tile, const Values &) {
                  keep(tile,
                       b.spread(kept, tile.scope.getLanes(
                                          emission.analysis.axesOf(score))));
                });
}

void Exponentials::assumeKept() {
  // A lone block's max is the row's, and is not stored.
  if (!walk.hasOneBlock())
    offered.insert(peaks.front().score);
  filledIn = 0;
}

struct Exponentials::Factors {
  const Peak *peak;
  Value base;
  SmallVector<std::pair<Value, Value>> ofValue;
};

Exponentials::Factors Exponentials::computeFactors(const Peak &peak,
                                                   RowBlock &block,
                                                   unsigned finished) {
  unsigned axis = *emission.rowAxis;
  Value max = row.evaluate(peak.max);
  if (offered.contains(peak.score))
    max = block.bases.contains(peak.score)
              ? block.bases.lookup(peak.score)
              : load(walk.getBaseSlot(block), lanesOf(max));

  Factors factors{&peak, makeBase(b, max), {}};
  Scope atMax(row, axis, Position(b.index(0)));
  // Under a max of +inf a finite score's exponential is 0, and the factor must
  // be that of a finite score too, not NaN.
  Type type = max.getType();
  atMax.define(peak.score, b.select(b.equal(max, b.real(INFINITY, type)),
                                    b.real(0, type), max));
  for (Value value : peak.proportional)
    if (emission.analysis.sweepsBefore(value, axis) <= finished)
      factors.ofValue.emplace_back(value, atMax.evaluate(value));
  return factors;
}

void Exponentials::defineOn(Tile &tile, const Factors &factors) {
  Value score = factors.peak->score;
  Value exponential = tile.kept.lookup(score);
  if (keepsInScratch(*factors.peak) && filledIn && *filledIn < currentSweep) {
    int64_t lanes = tile.scope.getLanes(emission.analysis.axesOf(score));
    auto loadKept = [&] {
      return keepsInOutput ? tile.scope.loadOutput(0) : load(tile.slot, lanes);
    };
    // A shared slot was written only if its tile exists.
    exponential = tile.sharesSlot
                      ? b.choose(tile.position.active, loadKept,
                                 [&] { return b.real(0, score.getType()); })
                      : loadKept();
    if (factors.peak->proportional.empty())
      return tile.scope.define(score, exponential);
  }
  if (factors.ofValue.empty())
    return;
  if (!exponential)
    exponential = computeAndKeep(score, tile, factors.base);
  for (auto [value, factor] : factors.ofValue)
    tile.scope.define(value, b.mul(exponential, factor));
}

void Exponentials::enterBlock(RowBlock &block, unsigned finished) {
  currentSweep = finished;
  SmallVector<Factors> all;
  for (const Peak &peak : peaks)
    if (emission.analysis.sweepsBefore(peak.max, *emission.rowAxis) <= finished)
      all.push_back(computeFactors(peak, block, finished));
  block.setPrologue([this, all = std::move(all)](Tile &tile) {
    for (const Factors &factors : all)
      defineOn(tile, factors);
  });
}
