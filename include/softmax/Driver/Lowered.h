// Takes the compiler's own IR as a program, from the stage `bufferize` on. Such
// IR has lost its results and their sizes, and a check needs its formula, so it
// carries the text that it was made from.

#ifndef SOFTMAX_DRIVER_LOWERED_H
#define SOFTMAX_DRIVER_LOWERED_H

#include "softmax/Pipelines/Pipelines.h"
#include "softmax/Schedule/Machine.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::softmax {

bool isLowered(ModuleOp module);

/// The module on tensors that `lowered` was made from.
OwningOpRef<ModuleOp> parseKeptSource(ModuleOp lowered);

/// Checks that `lowered` has a function that takes the buffers of `source` and
/// runs on `machine`, and drops the others.
LogicalResult matchSource(ModuleOp lowered, func::FuncOp source,
                          const Machine &machine);

/// Where to go on. The passes before `Stage::Target` leave alone what has had
/// them, so a module may mix their stages.
Stage findNextStage(ModuleOp lowered);

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_LOWERED_H
