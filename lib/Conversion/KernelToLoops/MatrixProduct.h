// A register-blocked matrix product on packed operands.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_MATRIXPRODUCT_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_MATRIXPRODUCT_H

#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// Rows of the result that are summed at once. With two vectors each, that is
/// 12 of AVX2's 16 registers, and 8 loads for 12 multiply-adds.
constexpr int64_t kProductRows = 6;

/// A matrix in a flat memref, with strides that are constants.
struct PackedMatrix {
  Value memory, origin;
  int64_t rowStride = 0, columnStride = 1;

  PackedMatrix transposed() const {
    return {memory, origin, columnStride, rowStride};
  }
  /// Lanes run along a row.
  Value load(CodeBuilder &b, Value row, Value column, int64_t lanes) const;
  void store(CodeBuilder &b, Value row, Value column, Value value) const;

private:
  Value getOffset(CodeBuilder &b, Value row, Value column) const;
};

/// Hands each of the first `rows` rows of lhs * rhs to `take`, as one vector of
/// `lanes` columns. Rows come `kProductRows` at a time, so `lhs` must have room
/// for that many more, and `take` must tolerate them.
void multiply(CodeBuilder &b, const PackedMatrix &lhs, const PackedMatrix &rhs,
              Value rows, Value terms, int64_t lanes,
              function_ref<void(Value row, Value sums)> take);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_MATRIXPRODUCT_H
