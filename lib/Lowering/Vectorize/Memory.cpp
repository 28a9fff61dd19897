#include "Vectorize/Memory.h"

#include "Support/Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

Memory::Memory(CodeBuilder &b, Value buffer)
    : StridedView(b, buffer), element(getElementTypeOrSelf(buffer)) {
  if (!element.isInteger(1) && !element.isBF16())
    return;
  Type storage = b.getIntegerType(8 * getByteSize(element));
  flat = UnrealizedConversionCastOp::create(
             b, cast<ShapedType>(flat.getType()).clone(storage), flat)
             .getResult(0);
}

Value Memory::fromBits(CodeBuilder &b, Value bits) const {
  if (element.isInteger(1))
    return b.negate(b.equal(bits, b.integer(0, bits.getType())));
  return element.isBF16() ? b.bitcast(bits, element) : bits;
}

Value Memory::toBits(CodeBuilder &b, Value value) const {
  if (element.isInteger(1))
    return arith::ExtUIOp::create(b, withLanes(b.getI8Type(), lanesOf(value)),
                                  value);
  return element.isBF16() ? b.bitcast(value, b.getI16Type()) : value;
}

/// Loads neighbouring elements. `active` and `mask` may each be null.
static Value loadRun(CodeBuilder &b, Value flat, Value offset, int64_t width,
                     Value active, Value mask, llvm::MaybeAlign alignment) {
  auto type = VectorType::get(width, getElementTypeOrSelf(flat));
  if (active)
    mask = b.both(mask, vector::BroadcastOp::create(
                            b, type.clone(b.getI1Type()), active));
  if (!mask && width == 1)
    return memref::LoadOp::create(b, flat, offset);
  if (!mask)
    return vector::LoadOp::create(b, type, flat, offset, false, alignment);
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(type));
  Value loaded = vector::MaskedLoadOp::create(b, type, flat, offset, mask,
                                              zeros, alignment);
  return width == 1 ? b.lane(loaded, 0) : loaded;
}

static void storeRun(CodeBuilder &b, Value flat, Value offset, Value value,
                     Value active, Value mask, llvm::MaybeAlign alignment,
                     bool nontemporal) {
  auto type = VectorType::get(lanesOf(value), getElementTypeOrSelf(flat));
  if (active)
    mask = b.both(mask, vector::BroadcastOp::create(
                            b, type.clone(b.getI1Type()), active));
  if (mask)
    vector::MaskedStoreOp::create(b, flat, offset, mask,
                                  b.fold<vector::BroadcastOp>(type, value),
                                  alignment);
  else if (lanesOf(value) == 1)
    memref::StoreOp::create(b, value, flat, offset);
  else
    vector::StoreOp::create(b, value, flat, offset, nontemporal, alignment);
}

Value Memory::loadBits(CodeBuilder &b, const Place &place) const {
  const Tile &tile = place.tile;
  if (!place.isContiguous()) {
    Values lanes = llvm::map_to_vector<4>(place.offsets, [&](Value offset) {
      return loadRun(b, flat, offset, 1, tile.active, nullptr, {});
    });
    return vector::FromElementsOp::create(
        b, withLanes(lanes.front().getType(), tile.width), lanes);
  }
  auto loadWith = [&](Value mask) {
    return loadRun(b, flat, place.offsets.front(), tile.width, tile.active,
                   mask, place.alignment);
  };
  auto loadMasked = [&] { return loadWith(tile.getLaneMask(b)); };
  if (!tile.lanes || !tile.usuallyFull)
    return loadMasked();
  return b.choose(
      b.equal(tile.lanes, b.index(tile.width)),
      [&] { return loadWith(nullptr); }, loadMasked);
}

void Memory::storeBits(CodeBuilder &b, const Place &place, Value bits,
                       bool nontemporal) const {
  const Tile &tile = place.tile;
  bits = b.spread(bits, tile.width);
  if (!place.isContiguous()) {
    // Backwards, so that a lane that exists overwrites those that repeat it.
    for (int64_t lane = tile.width; lane-- > 0;)
      storeRun(b, flat, place.offsets[lane], b.lane(bits, lane), tile.active,
               nullptr, {}, false);
    return;
  }
  auto storeWith = [&](Value mask) {
    storeRun(b, flat, place.offsets.front(), bits, tile.active, mask,
             place.alignment, nontemporal && place.alignment);
  };
  auto storeMasked = [&] { storeWith(tile.getLaneMask(b)); };
  if (!tile.lanes || !tile.usuallyFull)
    return storeMasked();
  b.branch(
      b.equal(tile.lanes, b.index(tile.width)), [&] { storeWith(nullptr); },
      storeMasked);
}

void Memory::add(CodeBuilder &b, const Place &place, Value terms) const {
  if (place.isContiguous())
    return storeBits(b, place, b.add(loadBits(b, place), terms));
  for (auto [lane, offset] : llvm::enumerate(place.offsets))
    add(b, {Tile(), {offset}, std::nullopt},
        b.lane(terms, static_cast<int64_t>(lane)));
}

void Memory::prefetch(CodeBuilder &b, const Place &place, bool forWrite) const {
  for (int64_t lane = 0; lane < place.tile.width;
       lane += kLineBytes / getByteSize(element))
    memref::PrefetchOp::create(b, flat, b.add(place.offsets.front(), lane),
                               forWrite, /*localityHint=*/3,
                               /*isDataCache=*/true);
}
