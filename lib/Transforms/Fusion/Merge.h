// Inlines one kernel into another. Whether that pays is for Cost.h to say.

#ifndef SOFTMAX_LIB_TRANSFORMS_FUSION_MERGE_H
#define SOFTMAX_LIB_TRANSFORMS_FUSION_MERGE_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

struct MergeOptions {
  /// Results of the producer that the new kernel has too, after the consumer's.
  SmallVector<OpResult> kept;
  /// Whether an axis that the producer reduces may become one of the
  /// consumer's, so that the two sweep the same rows.
  bool reusesAxes = true;
};

/// Builds, before `consumer`, a kernel that computes the same without reading
/// `producer`'s results. Changes neither, and gives null if there is none.
/// The consumer's axes keep their positions. If it reads none of those results,
/// the two are aligned by what both of them read.
KernelOp merge(KernelOp producer, KernelOp consumer,
               const MergeOptions &options);

/// Builds, before `kernel`, the same one with this axis as its last.
KernelOp moveAxisLast(KernelOp kernel, unsigned axis);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_FUSION_MERGE_H
