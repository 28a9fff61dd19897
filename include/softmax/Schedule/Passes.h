#ifndef SOFTMAX_SCHEDULE_PASSES_H
#define SOFTMAX_SCHEDULE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// The attribute of an argument or a result that is not dense.
constexpr StringLiteral kLayoutAttribute = "softmax.layout";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Schedule/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_PASSES_H
