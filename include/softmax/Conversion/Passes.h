#ifndef SOFTMAX_CONVERSION_PASSES_H
#define SOFTMAX_CONVERSION_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// Attributes of arguments and results that `--softmax-bufferize` reads.
constexpr StringLiteral kLayoutAttribute = "softmax.layout";
constexpr StringLiteral kInPlaceAttribute = "softmax.in_place";
/// Where `--softmax-emit-ptx` leaves a `gpu.module`'s text.
constexpr StringLiteral kPtxAttribute = "softmax.ptx";

/// Whether bufferization has a kernel write `value` straight into the buffer of
/// the result that returns it, given that result's `kInPlaceAttribute`.
bool writesResultDirectly(Value value, Attribute inPlace);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Conversion/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_PASSES_H
