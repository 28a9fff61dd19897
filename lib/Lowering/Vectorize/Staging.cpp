#include "Vectorize/Staging.h"

#include "Support/Buffers.h"
#include "Support/Slices.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kCopiedBytes = 2 * kCopiedElements;

Value softmax::locateStaged(CodeBuilder &b, Value buffer, Value stage,
                            Value row, Value column) {
  ArrayRef<int64_t> shape = cast<MemRefType>(buffer.getType()).getShape();
  Value turn = b.mul(b.both(row, b.index(4)), kCopiedElements / 4);
  Value inPanel =
      b.add(b.mul(row, kMatrixSize),
            b.binary<arith::XOrIOp>(b.rem(column, kMatrixSize), turn));
  return b.add(b.mul(stage, shape[1] * shape[2]),
               b.add(b.mul(b.div(column, kMatrixSize), shape[1] * kMatrixSize),
                     inPanel));
}

/// The thread's first element, plus a constant. The pattern of the rows repeats
/// after two tiles at the latest.
static Value locateTile(CodeBuilder &b, const Grid &grid, Evaluator &evaluator,
                        StoreOp op, const Point &point) {
  const Window &rows = grid.getWindow(op.getIndices()[1]),
               &columns = grid.getWindow(op.getIndices()[2]);
  unsigned row = Grid::getNumber(op.getIndices()[1], point),
           column = Grid::getNumber(op.getIndices()[2], point);
  unsigned alike = rows.fragmentStep % 8 == 0 ? 0 : row % 2;
  Value own = locateStaged(b, op.getBuffer(), evaluator.get(op.getIndices()[0]),
                           rows.tiles[alike].slot, columns.tiles.front().slot);
  return b.add(own, locateStaged(b, op.getBuffer(), b.index(0),
                                 b.index((row - alike) * rows.fragmentStep),
                                 b.index(column * columns.fragmentStep)));
}

static LoadOp findAlignedSource(StoreOp op, const Variance &variance) {
  auto load = op.getValue().getDefiningOp<LoadOp>();
  bool isAligned = load && !isPrivate(load.getBuffer()) &&
                   !load.getCondition() &&
                   load.getAlignment().value_or(0) >= kCopiedBytes &&
                   isContiguous(load, op.getIndices().back(), variance) &&
                   llvm::all_of(load.getIndices(), [&](Value index) {
                     return variance.axesOf(index).empty() ||
                            llvm::is_contained(op.getIndices(), index);
                   });
  return isAligned ? load : nullptr;
}

/// For each tile of rows, where the thread's first piece lies. What all blocks
/// share comes first in the sum, and each row follows from the one before, so
/// that few addresses are alive.
static Values locateRows(CodeBuilder &b, const Grid &grid, Evaluator &evaluator,
                         LoadOp load, Value rows) {
  const Memory &source = evaluator.getMemory(load.getBuffer());
  Values indices, starts;
  Value step = b.index(0);
  for (auto [index, stride] : llvm::zip(load.getIndices(), source.strides)) {
    if (!getRange(index)) {
      indices.push_back(evaluator.get(index));
      continue;
    }
    const Window &window = grid.getWindow(index);
    indices.push_back(window.tiles.front().slot);
    starts.push_back(b.mul(window.first, stride));
    if (index == rows)
      step = b.add(step, b.mul(stride, window.fragmentStep));
  }
  Values offsets{source.getOffset(b, indices)};
  for (Value start : starts)
    offsets.front() = b.add(offsets.front(), start);
  while (offsets.size() < grid.getWindow(rows).tiles.size())
    offsets.push_back(b.add(offsets.back(), step));
  return offsets;
}

static Value countBytes(CodeBuilder &b, const Tile &tile) {
  Value bytes = b.fold<arith::IndexCastOp>(
      b.getI32Type(), b.mul(tile.lanes ? tile.lanes : b.index(tile.width), 2));
  return b.select(tile.active, bytes, b.integer(0, bytes.getType()));
}

void softmax::storeStaged(CodeBuilder &b, const Grid &grid,
                          Evaluator &evaluator, StoreOp op) {
  const Memory &memory = evaluator.getMemory(op.getBuffer());
  Values axes(op.getIndices().drop_front());
  LoadOp source = findAlignedSource(op, grid.variance);
  Values rows =
      source ? locateRows(b, grid, evaluator, source, axes.front()) : Values();
  for (const Point &point : grid.listPoints(axes)) {
    Tile tile = grid.intersect(b, axes, point);
    Value offset = locateTile(b, grid, evaluator, op, point);
    if (source) {
      Value from = b.add(rows[Grid::getNumber(axes.front(), point)],
                         grid.getWindow(axes.back()).fragmentStep *
                             Grid::getNumber(axes.back(), point));
      CopyAsyncOp::create(b, countBytes(b, tile),
                          evaluator.getMemory(source.getBuffer()).flat, from,
                          memory.flat, offset);
      continue;
    }
    Value bits = b.spread(memory.toBits(b, evaluator.get(op.getValue(), point)),
                          tile.width);
    Value zero = b.constant(b.getZeroAttr(getElementTypeOrSelf(bits)));
    bits =
        b.select(tile.active, b.select(tile.getLaneMask(b), bits, zero), zero);
    Place place{Tile(), {offset}, llvm::Align(kCopiedBytes)};
    place.tile.width = tile.width;
    memory.storeBits(b, place, bits);
  }
}
