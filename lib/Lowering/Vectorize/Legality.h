// What must hold before a launch is vectorized, and after.

#ifndef SOFTMAX_LOWERING_VECTORIZE_LEGALITY_H
#define SOFTMAX_LOWERING_VECTORIZE_LEGALITY_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

/// Each op must vary only along axes that are in registers, of which at most
/// one has lanes.
LogicalResult verifyVectorizable(LaunchOp launch, const Variance &variance);

/// Unrolling and access lane by lane multiply, and LLVM's time and memory grow
/// faster than the code. The limit stands for a few seconds, and grows with
/// what the user wrote.
class CodeSizeLimit {
public:
  /// Looks at the launch while it is scalar.
  explicit CodeSizeLimit(LaunchOp launch);
  LogicalResult verify(LaunchOp launch) const;

private:
  int64_t most;
  /// That of the rows, with the lanes of whichever axis has them.
  Tiling tiling;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_LEGALITY_H
