// Answers `softmax.maybe` by looking for an instance in which its condition
// holds. That reads a mask, which costs far less than the products it hides:
//
//   for i in queries:
//     if not found: found = or(mask[i, block] over block)

#ifndef SOFTMAX_LIB_LOWERING_STRIP_SEARCH_H
#define SOFTMAX_LIB_LOWERING_STRIP_SEARCH_H

#include "softmax/Dialect/Axes.h"

namespace mlir::softmax {

bool canSearch(MaybeOp op, const Variance &variance);

/// The least and the greatest of an integer that varies along one axis, in that
/// axis's window. Empty for any other value.
Values findExtremes(CodeBuilder &b, Value value, const Variance &variance);

/// Builds the search, which runs only if `worthwhile` holds or is null.
Value searchInstances(MaybeOp op, Value worthwhile, const Variance &variance);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_LOWERING_STRIP_SEARCH_H
