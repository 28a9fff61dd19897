#include "KernelToLoops/MatrixProduct.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// Few enough steps are then left that a branch predictor learns the loop's
/// end.
static constexpr int64_t kTermsPerStep = 4;

Value PackedMatrix::getOffset(CodeBuilder &b, Value row, Value column) const {
  Value start = b.add(origin, b.mul(row, rowStride));
  return b.add(start, b.mul(column, columnStride));
}

Value PackedMatrix::load(CodeBuilder &b, Value row, Value column,
                         int64_t lanes) const {
  Value offset = getOffset(b, row, column);
  if (lanes == 1)
    return memref::LoadOp::create(b, memory, offset);
  return vector::LoadOp::create(
      b, VectorType::get(lanes, getElementTypeOrSelf(memory)), memory, offset);
}

void PackedMatrix::store(CodeBuilder &b, Value row, Value column,
                         Value value) const {
  Value offset = getOffset(b, row, column);
  if (lanesOf(value) == 1)
    memref::StoreOp::create(b, value, memory, offset);
  else
    vector::StoreOp::create(b, value, memory, offset);
}

void softmax::multiply(CodeBuilder &b, const PackedMatrix &lhs,
                       const PackedMatrix &rhs, Value rows, Value terms,
                       int64_t lanes, function_ref<void(Value, Value)> take) {
  Value zero = b.real(0, withLanes(getElementTypeOrSelf(rhs.memory), lanes));
  b.loop(b.index(0), rows, b.index(kProductRows), {},
         [&](Value first, const Values &) {
           auto addTerm = [&](Value term, Values sums) {
             Value right = rhs.load(b, term, b.index(0), lanes);
             for (int64_t row = 0; row < kProductRows; ++row)
               sums[row] = b.fma(lhs.load(b, b.add(first, row), term, 1), right,
                                 sums[row]);
             return sums;
           };
           auto addTerms = [&](Value term, Values sums) {
             for (int64_t step = 0; step < kTermsPerStep; ++step)
               sums = addTerm(b.add(term, step), sums);
             return sums;
           };
           Value wholeEnd = b.sub(terms, b.rem(terms, kTermsPerStep));
           Values sums = b.loop(b.index(0), wholeEnd, b.index(kTermsPerStep),
                                Values(kProductRows, zero), addTerms);
           sums = b.loop(wholeEnd, terms, b.index(1), sums, addTerm);
           for (int64_t row = 0; row < kProductRows; ++row)
             take(b.add(first, row), sums[row]);
           return Values();
         });
}
