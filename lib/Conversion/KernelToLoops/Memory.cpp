#include "KernelToLoops/Memory.h"

#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

Value Position::getLaneMask(CodeBuilder &b) const {
  if (!lanes)
    return nullptr;
  return b.fold<vector::CreateMaskOp>(VectorType::get(width, b.getI1Type()),
                                      ValueRange(lanes));
}

Value Position::getLaneIndex(CodeBuilder &b, int64_t lane) const {
  if (isScattered())
    return b.lane(index, lane);
  if (width == 1 || lane == 0)
    return index;
  Value step = b.index(lane);
  return b.add(index, lanes ? b.min(step, b.add(lanes, -1)) : step);
}

Value softmax::allocatePrivate(CodeBuilder &b, Type element, int64_t size) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(
      b.getBlock()->getParent()->getParentOfType<LaunchOp>().getBody());
  return memref::AllocaOp::create(b, MemRefType::get(size, element),
                                  b.getI64IntegerAttr(64));
}

/// A vector of i1 would be packed into bits, and x86 handles a vector of bf16
/// lane by lane, so both move as integers.
static Type getStorageType(Type element) {
  if (!element.isInteger(1) && !element.isBF16())
    return element;
  return IntegerType::get(element.getContext(), 8 * getByteSize(element));
}

Buffer::Buffer(CodeBuilder &b, KernelOp kernel, unsigned buffer,
               const Schedule &schedule)
    : map(kernel.getMap(buffer)),
      element(getElementTypeOrSelf(kernel.getBuffer(buffer))),
      nontemporal(schedule.nontemporal), divisors(kernel.getDivisors()) {
  if (schedule.isAligned(buffer) &&
      (schedule.alignment == Alignment::Whole || hasEvenSteps(map)))
    alignment = llvm::Align(getByteSize(element) * schedule.getAlignmentUnit());
  auto whole = cast<TypedValue<MemRefType>>(kernel.getBuffer(buffer));
  auto metadata = memref::ExtractStridedMetadataOp::create(b, whole);
  auto known = [&](OpFoldResult value) {
    std::optional<int64_t> constant = getConstantIntValue(value);
    return constant ? b.index(*constant) : cast<Value>(value);
  };

  // The view starts at the lowest address, which negative strides put before
  // index 0. A dense buffer has none.
  origin = b.index(0);
  Value last = b.index(0);
  for (auto [size, stride] : llvm::zip(metadata.getConstifiedMixedSizes(),
                                       metadata.getConstifiedMixedStrides())) {
    strides.push_back(known(stride));
    Value reach = b.mul(b.add(known(size), -1), strides.back());
    last = b.add(last, b.max(reach, b.index(0)));
    if (!whole.getType().getLayout().isIdentity())
      origin = b.sub(origin, b.min(reach, b.index(0)));
  }
  Value offset = b.sub(known(metadata.getConstifiedMixedOffset()), origin);
  Value size = b.add(b.add(origin, last), 1);
  flat = memref::ReinterpretCastOp::create(
      b, metadata.getBaseBuffer(), getAsOpFoldResult(offset),
      ArrayRef<OpFoldResult>{size}, ArrayRef<OpFoldResult>{b.getIndexAttr(1)});
  if (Type storage = getStorageType(element); storage != element)
    flat = UnrealizedConversionCastOp::create(
               b, cast<ShapedType>(flat.getType()).clone(storage), flat)
               .getResult(0);

  Value bytes = memref::ExtractAlignedPointerAsIndexOp::create(b, whole);
  address = b.add(b.div(bytes, getByteSize(element)), offset);
}

Buffer Buffer::makePanel(CodeBuilder &b, unsigned rowAxis, int64_t length,
                         unsigned across, PositionLookup start) const {
  const Position &rows = start(across);
  Buffer panel = *this;
  panel.flat = allocatePrivate(b, getStorageType(element), length * rows.width);
  panel.origin = b.sub(b.index(0), rows.index);
  panel.map =
      AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                     {b.getAffineDimExpr(rowAxis), b.getAffineDimExpr(across)},
                     b.getContext());
  panel.strides = {b.index(rows.width), b.index(1)};
  panel.alignment = std::nullopt;
  // Prefetching takes the rows to be dense, and looks a tile further on.
  panel.source = {flat, b.add(getOffset(b, start, 0),
                              b.mul(getStride(b, across), rows.width))};
  return panel;
}

void Buffer::widenSteps(CodeBuilder &b, unsigned axis, int64_t factor) {
  for (auto [index, stride] : llvm::zip(map.getResults(), strides))
    if (index.isFunctionOfDim(axis))
      stride = b.mul(stride, factor);
}

Buffer Buffer::assumeAligned(int64_t width) const {
  Buffer aligned = *this;
  aligned.alignment = llvm::Align(width * getByteSize(element));
  return aligned;
}

bool Buffer::isContiguousAlong(unsigned axis) const {
  bool found = false;
  for (auto [index, stride] : llvm::zip(map.getResults(), strides)) {
    if (!index.isFunctionOfDim(axis))
      continue;
    if (found || !isa<AffineDimExpr>(index) || !matchPattern(stride, m_One()))
      return false;
    found = true;
  }
  return found;
}

Value Buffer::getStride(CodeBuilder &b, unsigned axis) const {
  Value total = b.index(0);
  for (auto [index, stride] : llvm::zip(map.getResults(), strides))
    if (index.isFunctionOfDim(axis))
      total = b.add(total, stride);
  return total;
}

Values Buffer::getAddressAndSteps(CodeBuilder &b) const {
  Values terms;
  for (unsigned axis = 0; axis < map.getNumDims(); ++axis)
    terms.push_back(getStride(b, axis));
  terms.push_back(b.add(address, origin));
  for (auto [index, stride] : llvm::zip(map.getResults(), strides))
    if (isa<AffineBinaryOpExpr>(index))
      terms.push_back(stride);
  return terms;
}

Value Buffer::getOffset(CodeBuilder &b, PositionLookup positions,
                        int64_t lane) const {
  Value offset = origin;
  for (auto [index, stride] : llvm::zip(map.getResults(), strides)) {
    if (isa<AffineConstantExpr>(index))
      continue;
    auto division = dyn_cast<AffineBinaryOpExpr>(index);
    auto axis = cast<AffineDimExpr>(division ? division.getLHS() : index);
    Value value = positions(axis.getPosition()).getLaneIndex(b, lane);
    if (division) {
      auto divisor = cast<AffineSymbolExpr>(division.getRHS());
      value = b.div(value, divisors[divisor.getPosition()]);
    }
    offset = b.add(offset, b.mul(value, stride));
  }
  return offset;
}

Value Buffer::getAddress(CodeBuilder &b, PositionLookup positions) const {
  return b.add(address, getOffset(b, positions, 0));
}

struct Buffer::Access {
  /// The position that has lanes, if any does.
  Position wide;
  Value active;
  /// Whether one instruction can move all lanes.
  bool contiguous = true;
  llvm::MaybeAlign alignment;
};

Buffer::Access Buffer::describe(CodeBuilder &b,
                                PositionLookup positions) const {
  Access access;
  for (unsigned axis : AxisSet::of(map).list()) {
    const Position &position = positions(axis);
    access.active = b.both(access.active, position.active);
    if (position.width == 1)
      continue;
    access.contiguous &= !position.isScattered() && isContiguousAlong(axis);
    if (access.wide.width == 1 || !position.isScattered())
      access.wide = position;
  }
  if (access.contiguous && access.wide.aligned)
    access.alignment = alignment;
  if (source)
    access.wide = Position(access.wide.index, access.wide.width);
  return access;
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

Value Buffer::loadBits(CodeBuilder &b, PositionLookup positions) const {
  Access access = describe(b, positions);
  const Position &wide = access.wide;
  Value value;
  if (access.contiguous) {
    Value offset = getOffset(b, positions, 0);
    auto loadWith = [&](Value mask) {
      return loadRun(b, flat, offset, wide.width, access.active, mask,
                     access.alignment);
    };
    auto loadMasked = [&] { return loadWith(wide.getLaneMask(b)); };
    value = wide.usuallyFull
                ? b.choose(
                      b.equal(wide.lanes, b.index(wide.width)),
                      [&] { return loadWith(nullptr); }, loadMasked)
                : loadMasked();
  } else {
    Values lanes;
    for (int64_t lane = 0; lane < wide.width; ++lane)
      lanes.push_back(loadRun(b, flat, getOffset(b, positions, lane), 1,
                              access.active, nullptr, {}));
    value = vector::FromElementsOp::create(
        b, withLanes(lanes.front().getType(), wide.width), lanes);
  }
  return value;
}

Value Buffer::fromBits(CodeBuilder &b, Value bits) const {
  if (element.isInteger(1))
    return b.negate(b.equal(bits, b.integer(0, bits.getType())));
  return element.isBF16() ? b.bitcast(bits, element) : bits;
}

Value Buffer::load(CodeBuilder &b, PositionLookup positions) const {
  return fromBits(b, loadBits(b, positions));
}

void Buffer::store(CodeBuilder &b, PositionLookup positions,
                   Value value) const {
  if (element.isInteger(1))
    value = arith::ExtUIOp::create(b, withLanes(b.getI8Type(), lanesOf(value)),
                                   value);
  else if (element.isBF16())
    value = b.bitcast(value, b.getI16Type());
  storeBits(b, positions, value);
}

void Buffer::storeBits(CodeBuilder &b, PositionLookup positions,
                       Value value) const {
  Access access = describe(b, positions);
  const Position &wide = access.wide;
  Value active = access.active;
  value = b.spread(value, wide.width);
  if (!access.contiguous) {
    // Backwards, so that a lane that exists overwrites those that repeat it.
    for (int64_t lane = wide.width; lane-- > 0;)
      storeRun(b, flat, getOffset(b, positions, lane), b.lane(value, lane),
               active, nullptr, {}, false);
    return;
  }
  Value offset = getOffset(b, positions, 0);
  auto storeWith = [&](Value mask) {
    storeRun(b, flat, offset, value, active, mask, access.alignment,
             nontemporal && access.alignment);
  };
  auto storeMasked = [&] { storeWith(wide.getLaneMask(b)); };
  if (wide.usuallyFull)
    b.branch(
        b.equal(wide.lanes, b.index(wide.width)), [&] { storeWith(nullptr); },
        storeMasked);
  else
    storeMasked();
}

void Buffer::prefetch(CodeBuilder &b, PositionLookup positions, Value ahead,
                      bool forWrite) const {
  constexpr int64_t lineBytes = 64;
  Access access = describe(b, positions);
  if (!access.contiguous || access.wide.width == 1 || (forWrite && nontemporal))
    return;
  Value offset = b.add(getOffset(b, positions, 0), ahead);
  if (source)
    offset = b.add(offset, source->distance);
  for (int64_t lane = 0; lane < access.wide.width;
       lane += lineBytes / getByteSize(element))
    memref::PrefetchOp::create(b, source ? source->flat : flat,
                               b.add(offset, lane), forWrite,
                               /*localityHint=*/3, /*isDataCache=*/true);
}
