#include "Random.h"

#include "Elements.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

/// The value at `index` of the SplitMix64 sequence that starts from `state`.
static uint64_t getRandomBits(uint64_t state, uint64_t index) {
  uint64_t bits = state + (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// The sum of four uniform values, scaled to a variance of 1.
static double toBellCurve(uint64_t bits) {
  auto getQuarter = [&](int shift) { return int((bits >> shift) & 0xFFFF); };
  int sum = getQuarter(0) + getQuarter(16) + getQuarter(32) + getQuarter(48);
  return (sum - 2 * 0xFFFF) * (numbers::sqrt3 / 0x10000);
}

namespace {
struct Generator {
  const Tensor &tensor;
  uint64_t state;
  uint64_t integerBound;

  bool isScalar() const { return !tensor.getLayout().type.isTensor; }

  void generateFloats(int64_t first, int64_t count, char *elements) const {
    SmallVector<double, 0> values;
    values.resize_for_overwrite(count);
    for (int64_t i = 0; i < count; ++i)
      values[i] = toBellCurve(getRandomBits(state, first + i));
    if (isScalar())
      values[0] = 0.5 + double(getRandomBits(state, 0)) * 0x1p-64;
    storeFloats(tensor.getElementType(), elements, values);
  }

  void generateIntegers(int64_t first, int64_t count, char *elements) const {
    ElementType type = tensor.getElementType();
    for (int64_t i = 0; i < count; ++i) {
      uint64_t bits = getRandomBits(state, first + i);
      uint64_t value =
          type == ElementType::I1 ? bits % 4 != 0 : bits % integerBound;
      storeInteger(type, elements + i * getByteSize(type),
                   isScalar() ? 1 : int64_t(value));
    }
  }

  void fill(int64_t begin, int64_t end) const {
    std::vector<char> chunk(Tensor::kChunk * sizeof(int64_t));
    for (int64_t first = begin; first < end; first += Tensor::kChunk) {
      int64_t count = std::min(Tensor::kChunk, end - first);
      if (isFloat(tensor.getElementType()))
        generateFloats(first, count, chunk.data());
      else
        generateIntegers(first, count, chunk.data());
      tensor.write(first, count, chunk.data());
    }
  }
};
} // namespace

void runner::fillRandomly(const Tensor &tensor, const RandomSource &source) {
  Generator generator{
      tensor, getRandomBits(source.seed, source.argument),
      uint64_t(std::clamp<int64_t>(source.rowLength, 1,
                                   getMaxInteger(tensor.getElementType())))};
  auto task = [](const void *closure, int64_t first, int64_t end, void *) {
    static_cast<const Generator *>(closure)->fill(first, end);
  };
  // With no scratch memory the call cannot fail.
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, nullptr, nullptr);
  softmaxRtParallelFor(&call, task, &generator, tensor.getNumElements(),
                       /*cost=*/1, /*scratchBytes=*/0);
}
