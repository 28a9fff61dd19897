// Keeps masks and ragged ends out of the main path of tensor cores.

#ifndef SOFTMAX_LOWERING_PACK_CLEAR_H
#define SOFTMAX_LOWERING_PACK_CLEAR_H

#include "Support/Fragments.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::softmax {

/// The conditions that hold, or fail, wherever no mask of `work` hides a term.
using Facts = llvm::MapVector<Value, bool>;
Facts listFacts(Block *work);

/// `guard` holds all that `sweep` does for a block, and has staged factors.
void separateClearBlocks(SweepOp sweep, scf::IfOp guard, Value isClear);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_PACK_CLEAR_H
