#ifndef SOFTMAX_IMPORT_TEMPORARIES_H
#define SOFTMAX_IMPORT_TEMPORARIES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::softmax {

/// Ends `function` with the checks that its outermost `tensor.empty` ops are
/// within the limit on elements. The import leaves these out, since fusion
/// removes most of them, and attention's scores may well be over the limit.
void checkTemporaries(func::FuncOp function);

} // namespace mlir::softmax

#endif // SOFTMAX_IMPORT_TEMPORARIES_H
