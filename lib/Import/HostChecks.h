// Where a check inside a loop or a branch is made.

#ifndef SOFTMAX_LIB_IMPORT_HOSTCHECKS_H
#define SOFTMAX_LIB_IMPORT_HOSTCHECKS_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Only the host can fail a call, and a GPU runs a loop over elements without
/// it. So this moves `check` into a copy of the `scf.for` and `scf.if` ops
/// around it that does nothing else. It fails, and changes nothing, if the
/// check or the way to it needs a tensor's elements or lies in another region.
LogicalResult moveToHost(RequireOp check);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_IMPORT_HOSTCHECKS_H
