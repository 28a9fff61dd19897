// Combines the partial results of lanes and of workers.

#ifndef SOFTMAX_LOWERING_SUPPORT_COMBINE_H
#define SOFTMAX_LOWERING_SUPPORT_COMBINE_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Combines the lanes of each member pairwise, until `lanes` are left.
Values foldLanes(CodeBuilder &b, const Monoid &monoid, Values tuple,
                 int64_t lanes = 1);

/// Gives each of `workers` workers, `stride` apart, the combination of all.
AllReduceOp foldWorkers(CodeBuilder &b, const Monoid &monoid,
                        const Values &tuple, int64_t workers, int64_t stride);

/// Adds `pending` to `total`, and leaves in `pending` what rounding dropped. A
/// sum that adds each term to `pending` first is Kahan's.
void carryInto(CodeBuilder &b, Value &total, Value &pending);

/// The reductions whose results a sweep or a strip yields, in order.
SmallVector<ReductionOpInterface> listYieldedReductions(Operation *loop);

/// The results of `loop` that stand for those of one such reduction.
Values getCombinedResults(Operation *loop, Operation *reduction);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_COMBINE_H
