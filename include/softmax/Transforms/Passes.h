#ifndef SOFTMAX_TRANSFORMS_PASSES_H
#define SOFTMAX_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// Marks a function that `--softmax-stabilize` leaves alone.
constexpr StringLiteral kStableAttribute = "softmax.stable";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Transforms/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_TRANSFORMS_PASSES_H
