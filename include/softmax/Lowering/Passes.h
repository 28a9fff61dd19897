#ifndef SOFTMAX_LOWERING_PASSES_H
#define SOFTMAX_LOWERING_PASSES_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// Each fails, naming the pass that must run first, at an op under `root` that
/// has not had `--softmax-expand`, or `--softmax-vectorize`.
LogicalResult verifyExpanded(Operation *root);
LogicalResult verifyVectorized(Operation *root);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Lowering/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_PASSES_H
