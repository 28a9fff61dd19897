// Reads linalg's accumulating bodies as collectives.

#ifndef SOFTMAX_LIB_IMPORT_REDUCTIONS_H
#define SOFTMAX_LIB_IMPORT_REDUCTIONS_H

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::softmax {

/// How one output of a linalg op takes in each element.
struct Accumulation {
  /// Combines the running value with `term`.
  Operation *combiner;
  Value term;
  ReduceKind kind;
  /// The output that `combiner` runs in. For an argmax, that of the max.
  unsigned output;
};

std::optional<Accumulation> matchAccumulation(linalg::LinalgOp op,
                                              unsigned output);

/// Combines `start` with `term` over all of `axes`.
Value buildReduction(const Accumulation &accumulation, Value start, Value term,
                     ArrayRef<Value> axes, ImplicitLocOpBuilder &builder);

/// Where `term` is largest along `axes`, which are one or none, or `start` if
/// it never exceeds `startOfMax`.
Value buildArgMax(Value start, Value startOfMax, Value term,
                  ArrayRef<Value> axes, ImplicitLocOpBuilder &builder);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_IMPORT_REDUCTIONS_H
