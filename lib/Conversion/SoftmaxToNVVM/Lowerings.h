// The parts of `--convert-softmax-to-gpu`.

#ifndef SOFTMAX_CONVERSION_SOFTMAXTONVVM_LOWERINGS_H
#define SOFTMAX_CONVERSION_SOFTMAXTONVVM_LOWERINGS_H

#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::softmax {

constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3, kClusterSpace = 7;

/// Replaces each `softmax.all_reduce` of a kernel whose blocks have `threads`
/// threads and come in clusters of `cluster`.
void lowerAllReduces(gpu::GPUFuncOp kernel, int64_t threads, int64_t cluster);

/// Turns a load or store whose lanes share one condition into predicated PTX.
void populatePredicatedAccessPatterns(RewritePatternSet &patterns);

/// Gives `softmax.mma`, and the ops that feed it, their instructions.
void populateTensorCorePatterns(RewritePatternSet &patterns);

/// Keeps ptxas from reordering more than `pace` loads of matrices.
void paceMatrixLoads(gpu::GPUFuncOp kernel, uint64_t pace);

/// A pointer in an address space to an element of a memref of rank 1.
Value getAddress(CodeBuilder &b, Value flat, Value index, unsigned space);

/// The blocks on a multiprocessor with which ptxas keeps all loads of a
/// resident row in flight, or 0 if it needs no such hint.
int64_t chooseOccupancy(gpu::GPUFuncOp kernel, int64_t threads);

/// The thread's number in its block, as an i32.
Value getThreadNumber(CodeBuilder &b);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SOFTMAXTONVVM_LOWERINGS_H
