#include "Vectorize/ShiftedLoads.h"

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

Values softmax::loadShifted(CodeBuilder &b, const Memory &memory,
                            ArrayRef<Place> places, const Window &window) {
  int64_t width = places.front().tile.width;
  int64_t grain = getByteSize(getElementTypeOrSelf(memory.flat));
  auto wordsType = VectorType::get(width * grain / kWordBytes, b.getI32Type());
  Value address = b.add(memory.address, places.front().offsets.front());
  Value shift = b.rem(b.sub(b.index(0), address), width);
  auto loadAligned = [&](Place place) {
    place.offsets = {b.add(place.offsets.front(), shift)};
    place.alignment = llvm::Align(width * grain);
    return memory.loadBits(b, place);
  };

  // The last lane is the first one's neighbour, with its vector of the tile
  // before.
  Place before = places.front();
  before.offsets = {b.add(before.offsets.front(), -kWarp * width)};
  before.tile.active = b.both(window.isLastLane, window.warpHasWork);
  Values loaded{loadAligned(before)};
  for (const Place &place : places)
    loaded.push_back(loadAligned(place));
  Type bitsType = loaded.front().getType();
  for (Value &vector : loaded)
    vector = b.fold<vector::BitCastOp>(wordsType, vector);

  Value bytes = b.mul(b.fold<arith::IndexCastOp>(b.getI32Type(), shift), grain);
  Values tiles;
  for (auto [earlier, own] : llvm::zip(loaded, llvm::drop_begin(loaded))) {
    Values words;
    for (int64_t word = 0; word < lanesOf(own); ++word) {
      Value passed = b.lane(earlier, word);
      passed = b.select(window.isLastLane, passed, b.lane(own, word));
      words.push_back(
          gpu::RotateOp::create(b, passed, kWarp - 1, kWarp).getRotateResult());
    }
    for (int64_t word = 0; word < lanesOf(own); ++word)
      words.push_back(b.lane(own, word));
    tiles.push_back(b.fold<vector::BitCastOp>(
        bitsType, vector::FromElementsOp::create(
                      b, wordsType, shiftUp(b, words, bytes, grain))));
  }
  return tiles;
}
