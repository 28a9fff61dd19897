//===- TensorCore.h - The arithmetic of a matrix instruction --------------===//
//
// The PTX manual leaves it open. This follows the model that Khattak and
// Mikaitis fitted to real cards ("Accurate Models of NVIDIA Tensor Cores"):
//
//  1. Products are exact. A product's exponent is the sum of its factors'.
//  2. A group of products and the accumulator are aligned to the largest
//     exponent among them, and each is cut toward zero after so many bits.
//  3. The terms are added exactly, and the sum is cut toward zero to f32.
//
//===----------------------------------------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_TENSORCORE_H
#define SOFTMAX_CUDA_SIM_MACHINE_TENSORCORE_H

#include <cstdint>

namespace cudasim {

/// c += a * b, where a is 16 x depth and b is depth x 8.
struct MatrixProduct {
  static constexpr unsigned height = 16, width = 8, maxDepth = 16;

  /// 8 or 16.
  unsigned depth;
  /// Whether a and b hold the bits of bf16, not of f16.
  bool isBFloat;
  uint16_t a[height][maxDepth];
  uint16_t b[maxDepth][width];
  float c[height][width];
};

/// Computes as the chip `sm` does.
void multiplyAndAdd(MatrixProduct &product, int sm);

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_TENSORCORE_H
