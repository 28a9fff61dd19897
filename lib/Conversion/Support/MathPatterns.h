// The arithmetic that all targets share: the merge formula, exp and log.

#ifndef SOFTMAX_CONVERSION_SUPPORT_MATHPATTERNS_H
#define SOFTMAX_CONVERSION_SUPPORT_MATHPATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::softmax {

/// A target's own patterns take this to come before the shared ones.
constexpr unsigned kTargetBenefit = 4;

/// Expands `softmax.merge`, and turns `softmax.decay`, exp, log and the f32
/// functions that upstream approximates into inline arithmetic.
void populateMathPatterns(RewritePatternSet &patterns);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SUPPORT_MATHPATTERNS_H
