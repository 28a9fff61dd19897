// A max that only keeps exponentials in range has no say in the results, and so
// needs no gradient. Giving it one would cost a sweep and add rounding noise.

#ifndef SOFTMAX_LIB_TRANSFORMS_GRADIENT_SHIFTS_H
#define SOFTMAX_LIB_TRANSFORMS_GRADIENT_SHIFTS_H

#include "Tape.h"

namespace mlir::softmax {

/// The maxima to which any finite number could be added, with no change to
/// `results` beyond rounding.
DenseSet<Value> findFreeShifts(Tape &tape, ArrayRef<Value> results);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_GRADIENT_SHIFTS_H
