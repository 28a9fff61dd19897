#ifndef SOFTMAX_IMPORT_PASSES_H
#define SOFTMAX_IMPORT_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Import/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_IMPORT_PASSES_H
