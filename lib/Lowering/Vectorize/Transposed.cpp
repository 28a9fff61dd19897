#include "Vectorize/Transposed.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// Transposes each square of four lanes in four vectors.
static Values transposeQuads(CodeBuilder &b, const Values &vectors) {
  auto shuffle = [&](Value lhs, Value rhs,
                     std::array<int64_t, kQuad> pattern) -> Value {
    SmallVector<int64_t> mask;
    for (int64_t quad = 0; quad < lanesOf(lhs); quad += kQuad)
      for (int64_t source : pattern)
        mask.push_back(quad + source % kQuad + source / kQuad * lanesOf(lhs));
    return vector::ShuffleOp::create(b, lhs, rhs, mask);
  };
  Values columns;
  for (auto half : {std::array<int64_t, kQuad>{0, 4, 1, 5}, {2, 6, 3, 7}}) {
    Value upper = shuffle(vectors[0], vectors[1], half);
    Value lower = shuffle(vectors[2], vectors[3], half);
    columns.push_back(shuffle(upper, lower, {0, 1, 4, 5}));
    columns.push_back(shuffle(upper, lower, {2, 3, 6, 7}));
  }
  return columns;
}

static Value concatenate(CodeBuilder &b, ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  Value low = concatenate(b, vectors.take_front(vectors.size() / 2));
  Value high = concatenate(b, vectors.drop_front(vectors.size() / 2));
  return vector::ShuffleOp::create(
      b, low, high, llvm::to_vector(llvm::seq(2 * lanesOf(low))));
}

static Place getQuad(const Place &first, int64_t lane) {
  Place quad;
  quad.tile.width = kQuad;
  quad.offsets = {first.offsets[lane]};
  return quad;
}

Values softmax::loadTransposed(CodeBuilder &b, const Memory &memory,
                               const Place &first) {
  Values vectors;
  for (int64_t member = 0; member < kQuad; ++member) {
    Values quads;
    for (int64_t lane = member; lane < first.tile.width; lane += kQuad)
      quads.push_back(memory.loadBits(b, getQuad(first, lane)));
    vectors.push_back(concatenate(b, quads));
  }
  return transposeQuads(b, vectors);
}

void softmax::storeTransposed(CodeBuilder &b, const Memory &memory,
                              const Place &first, const Values &bits) {
  Values vectors = transposeQuads(b, bits);
  // Backwards, so that a lane that exists overwrites those that repeat it.
  for (int64_t lane = first.tile.width; lane-- > 0;)
    memory.storeBits(
        b, getQuad(first, lane),
        b.lanes(vectors[lane % kQuad], lane / kQuad * kQuad, kQuad));
}
