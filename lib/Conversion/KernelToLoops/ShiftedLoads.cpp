#include "KernelToLoops/ShiftedLoads.h"

#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// Registers and shuffles hold this many bytes.
static constexpr int64_t kWordBytes = 4;

/// Moves the bytes of `words` toward their end by `bytes`, a multiple of
/// `grain` that is less than half of them, and gives the later half.
static Values shiftUp(CodeBuilder &b, Values words, Value bytes,
                      int64_t grain) {
  size_t half = words.size() / 2;
  auto keepBits = [&](int64_t mask) {
    return b.both(bytes, b.integer(mask, bytes.getType()));
  };
  for (size_t step = half / 2; step > 0; step /= 2) {
    Value stays = b.equal(keepBits(static_cast<int64_t>(step) * kWordBytes),
                          b.integer(0, bytes.getType()));
    for (size_t word = words.size(); word-- > step;)
      words[word] = b.select(stays, words[word], words[word - step]);
  }
  if (grain < kWordBytes) {
    Type i64 = b.getI64Type();
    auto widen = [&](Value word) { return b.fold<arith::ExtUIOp>(i64, word); };
    Value bits = widen(b.mul(keepBits(kWordBytes - 1), 8));
    Value wordBits = b.integer(8 * kWordBytes, i64);
    for (size_t word = words.size(); word-- > half;) {
      Value pair =
          b.either(b.binary<arith::ShLIOp>(widen(words[word]), wordBits),
                   widen(words[word - 1]));
      words[word] = b.fold<arith::TruncIOp>(
          b.getI32Type(), b.binary<arith::ShRUIOp>(
                              b.binary<arith::ShLIOp>(pair, bits), wordBits));
    }
  }
  return Values(ArrayRef(words).take_back(half));
}

static void loadShifted(Scope &row, unsigned input, ArrayRef<Tile *> tiles,
                        Value isLastLane, Value warpHasWork) {
  Emission &emission = row.getEmission();
  CodeBuilder &b = emission.b;
  int64_t width = emission.schedule.width;
  Buffer buffer = emission.buffers[input].assumeAligned(width);
  int64_t grain = getByteSize(buffer.getElementType());
  auto wordsType = VectorType::get(width * grain / kWordBytes, b.getI32Type());
  Value shift =
      b.rem(b.sub(b.index(0), tiles.front()->scope.getAddress(input)), width);

  auto loadAligned = [&](Position position) {
    position.index = b.add(position.index, shift);
    return buffer.loadBits(b, [&](unsigned axis) -> const Position & {
      return axis == *emission.rowAxis ? position : row.getPosition(axis);
    });
  };
  // The last lane is the first one's neighbour, with its vector of the tile
  // before.
  Position before = tiles.front()->position;
  before.index = b.add(before.index, -kWarp * width);
  before.active = b.both(isLastLane, warpHasWork);
  Values loaded{loadAligned(before)};
  for (Tile *tile : tiles)
    loaded.push_back(loadAligned(tile->position));

  Type bitsType = loaded.front().getType();
  for (Value &vector : loaded)
    vector = b.fold<vector::BitCastOp>(wordsType, vector);
  Value bytes = b.mul(b.fold<arith::IndexCastOp>(b.getI32Type(), shift), grain);
  for (auto [tile, earlier, own] :
       llvm::zip(tiles, loaded, llvm::drop_begin(loaded))) {
    Values words;
    for (int64_t word = 0; word < lanesOf(own); ++word)
      words.push_back(
          gpu::RotateOp::create(
              b, b.select(isLastLane, b.lane(earlier, word), b.lane(own, word)),
              kWarp - 1, kWarp)
              .getRotateResult());
    for (int64_t word = 0; word < lanesOf(own); ++word)
      words.push_back(b.lane(own, word));
    Value bits = b.fold<vector::BitCastOp>(
        bitsType, vector::FromElementsOp::create(
                      b, wordsType, shiftUp(b, words, bytes, grain)));
    tile->scope.define(emission.kernel.getElement(input),
                       buffer.fromBits(b, bits));
  }
}

void softmax::loadShiftedInputs(Scope &row, ArrayRef<Tile *> tiles,
                                Value isLastLane, Value warpHasWork) {
  Emission &emission = row.getEmission();
  AxisSet rowAxes = emission.batchAxes | AxisSet::of(*emission.rowAxis);
  for (unsigned input = 0; input < emission.kernel.getInputs().size();
       ++input) {
    const Buffer &buffer = emission.buffers[input];
    if (!buffer.isAligned() && buffer.isContiguousAlong(*emission.rowAxis) &&
        rowAxes.contains(AxisSet::of(buffer.getMap())) &&
        !buffer.getElementType().isIndex() &&
        emission.schedule.width * getByteSize(buffer.getElementType()) >=
            kWordBytes)
      loadShifted(row, input, tiles, isLastLane, warpHasWork);
  }
}
