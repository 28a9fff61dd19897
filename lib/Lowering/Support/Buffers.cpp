#include "Support/Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kMostStackBytes = 32 << 10;

static Value takeScratch(LaunchOp launch, MemRefType type, ValueRange sizes,
                         Value bytes) {
  CodeBuilder b(launch);
  Value offset = launch.getScratch();
  launch.getScratchMutable().set(
      b.add(offset, b.mul(b.ceilDiv(bytes, kLineBytes), kLineBytes)));
  b.setInsertionPointToStart(launch.getBody());
  return memref::ViewOp::create(b, type, launch.getScratchBuffer(), offset,
                                sizes);
}

Value softmax::allocateShared(LaunchOp launch, Type element,
                              ArrayRef<int64_t> shape) {
  auto type = MemRefType::get(shape, element);
  return takeScratch(
      launch, type, {},
      CodeBuilder(launch).index(type.getNumElements() * getByteSize(element)));
}

Value softmax::allocate(LaunchOp launch, Type element,
                        ArrayRef<int64_t> shape) {
  CodeBuilder b(launch);
  auto type = MemRefType::get(shape, element);
  int64_t bytes = type.getNumElements() * getByteSize(element);
  if (bytes > kMostStackBytes)
    return allocateShared(launch, element, shape);
  b.setInsertionPointToStart(launch.getBody());
  return memref::AllocaOp::create(b, type, b.getI64IntegerAttr(kLineBytes));
}

Value softmax::allocateScratch(LaunchOp launch, Type element, Value count,
                               ArrayRef<int64_t> shape) {
  CodeBuilder b(launch);
  SmallVector<int64_t> all{ShapedType::kDynamic};
  llvm::append_range(all, shape);
  return takeScratch(
      launch, MemRefType::get(all, element), count,
      b.mul(count, llvm::product_of(shape) * getByteSize(element)));
}

int64_t softmax::countIndices(Value axis) {
  const Tiling &tiling = getTiling(axis);
  if (auto strip = dyn_cast<StripOp>(axis.getParentRegion()->getParentOp());
      strip && axis == strip.getAxis())
    return static_cast<int64_t>(strip.getLanes() * strip.getCopies());
  if (tiling.block != 0)
    return tiling.block;
  return tiling.unrolled ? tiling.lanes * tiling.copies * tiling.workers
                         : tiling.capacity;
}

bool softmax::isInRegisters(Value axis) {
  if (axis.getDefiningOp())
    return getTiling(axis).isResident();
  return getTiling(axis).unrolled ||
         isa<StripOp>(axis.getParentRegion()->getParentOp());
}

SmallVector<int64_t> softmax::getPaddedShape(ArrayRef<Value> axes) {
  // A line of f32 also keeps a column from falling into one set of the cache.
  constexpr int64_t kLine = 16;
  SmallVector<int64_t> shape;
  for (Value axis : axes) {
    int64_t size = countIndices(axis);
    if (isInRegisters(axis))
      size = llvm::alignTo(
          size, getTiling(axis).block == 0 ? 1 : getTiling(axis).simd);
    else if (axis == axes.back())
      size = llvm::alignTo(llvm::alignTo(size, getTiling(axis).products
                                                   ? getTiling(axis).lanes
                                                   : 1),
                           kLine) +
             std::max(kLine, getTiling(axis).simd);
    else
      size += kProductRows;
    shape.push_back(size);
  }
  return shape;
}

/// It stands outside whatever may later move into a narrower axis.
static Value getFirstIndex(Value axis) {
  if (auto range = axis.getDefiningOp<RangeOp>())
    return range.getBegin();
  OpBuilder builder = OpBuilder::atBlockBegin(axis.getParentBlock());
  return WindowOp::create(builder, axis.getLoc(), axis).getFirst();
}

Values softmax::getPlaces(CodeBuilder &b, ArrayRef<Value> axes) {
  return llvm::map_to_vector<4>(
      axes, [&](Value axis) { return b.sub(axis, getFirstIndex(axis)); });
}

LoadOp softmax::loadPadded(CodeBuilder &b, Value buffer, ValueRange indices) {
  auto load = LoadOp::create(b, buffer, indices);
  load.setPadded(true);
  return load;
}

StoreOp softmax::storePadded(CodeBuilder &b, Value value, Value buffer,
                             ValueRange indices) {
  auto store = StoreOp::create(b, value, buffer, indices);
  store.setPadded(true);
  return store;
}

Stash::Stash(LaunchOp launch, Type element, ArrayRef<Value> axes)
    : axes(putLanesLast(axes)),
      buffer(allocate(launch, element, getPaddedShape(this->axes))) {}

Values softmax::putLanesLast(ArrayRef<Value> axes) {
  Values sorted;
  for (bool hasLanes : {false, true})
    llvm::copy_if(axes, std::back_inserter(sorted), [&](Value axis) {
      return (getTiling(axis).lanes > 1) == hasLanes;
    });
  return sorted;
}
