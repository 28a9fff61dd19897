// Seeded values that make sense as a softmax's inputs.

#ifndef SOFTMAX_RUN_RANDOM_H
#define SOFTMAX_RUN_RANDOM_H

#include "Tensor.h"

namespace mlir::softmax::runner {

struct RandomSource {
  uint64_t seed = 0;
  /// Arguments get different values from one seed.
  unsigned argument = 0;
  /// A tensor's integers are below this, so that they serve as labels.
  int64_t rowLength = 1;
};

/// A tensor's floats are about standard normal, and three in four of its
/// booleans are true. A scalar is a scale, a count or a switch: a float is from
/// 0.5 to 1.5, and an integer is 1. An element's value depends on its index but
/// not on the layout or the number of threads.
void fillRandomly(const Tensor &tensor, const RandomSource &source);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_RANDOM_H
