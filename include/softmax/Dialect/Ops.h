// The softmax dialect: its attributes, interface and ops.

#ifndef SOFTMAX_DIALECT_OPS_H
#define SOFTMAX_DIALECT_OPS_H

#include "softmax/Dialect/Moment.h"
#include "softmax/Dialect/Monoid.h"
#include "softmax/Dialect/Schedule.h"
#include "softmax/Dialect/Tiling.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::softmax {

constexpr unsigned kMaxRank = 8;
constexpr unsigned kMaxAxes = 16;
constexpr unsigned kMaxKernelBuffers = 32;
constexpr unsigned kMaxKernelOps = 2048;
constexpr int64_t kMaxTopK = 1024;

/// Marks a kernel that `--softmax-hoist` has split off.
constexpr StringLiteral kHoistedAttribute = "softmax.hoisted";

/// The bytes that a scalar takes in memory.
inline int64_t getByteSize(Type scalar) {
  return scalar.isIndex() ? 8 : (scalar.getIntOrFloatBitWidth() + 7) / 8;
}

/// Whether a kernel can hold values of `type`.
bool isScalar(Type type);

/// Teaches one-shot bufferization about `softmax.kernel`.
void registerBufferizationModels(DialectRegistry &registry);

namespace detail {
LogicalResult verifyCollective(Operation *op);
LogicalResult verifyAccess(Operation *op);
} // namespace detail

} // namespace mlir::softmax

#include "softmax/Dialect/Dialect.h.inc"
#include "softmax/Dialect/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "softmax/Dialect/Attributes.h.inc"

#define GET_OP_CLASSES
#include "softmax/Dialect/Ops.h.inc"

#endif // SOFTMAX_DIALECT_OPS_H
