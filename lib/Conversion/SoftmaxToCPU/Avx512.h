// What AVX-512 has instructions for that LLVM would not find by itself.

#ifndef SOFTMAX_CONVERSION_SOFTMAXTOCPU_AVX512_H
#define SOFTMAX_CONVERSION_SOFTMAXTOCPU_AVX512_H

#include "softmax/Schedule/Machine.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::softmax {

/// For `softmax.decay` in f32, and for `softmax.dot` where `machine` gains.
void populateAvx512Patterns(RewritePatternSet &patterns,
                            const Machine &machine);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SOFTMAXTOCPU_AVX512_H
