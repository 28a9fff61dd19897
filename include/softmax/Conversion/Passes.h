#ifndef SOFTMAX_CONVERSION_PASSES_H
#define SOFTMAX_CONVERSION_PASSES_H

#include "softmax/Schedule/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::softmax {

/// An attribute of results that `--softmax-bufferize` reads.
constexpr StringLiteral kInPlaceAttribute = "softmax.in_place";
/// Where `--softmax-bufferize` leaves the text of the module that it was given.
constexpr StringLiteral kSourceAttribute = "softmax.source";
/// Where `--softmax-emit-ptx` leaves a `gpu.module`'s text.
constexpr StringLiteral kPtxAttribute = "softmax.ptx";

/// Whether bufferization has a kernel write `value` straight into the buffer of
/// the result that returns it, given that result's `kInPlaceAttribute`.
bool writesResultDirectly(Value value, Attribute inPlace);

/// What a function on tensors takes once it is bufferized.
SmallVector<Type> getParameterTypes(func::FuncOp function);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "softmax/Conversion/Passes.h.inc"

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_PASSES_H
