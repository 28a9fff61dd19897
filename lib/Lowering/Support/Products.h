// What the passes know of a matrix product that is tiled in registers.

#ifndef SOFTMAX_LIB_LOWERING_SUPPORT_PRODUCTS_H
#define SOFTMAX_LIB_LOWERING_SUPPORT_PRODUCTS_H

#include "Support/Buffers.h"
#include "softmax/Schedule/Products.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::softmax {

/// Whether each factor has an axis that the other lacks, and the sum is tiled.
bool isTiledProduct(ContractOp contract, const Variance &variance);

/// Whether `axis` is a tile of queries, or narrows one.
inline bool isQueries(Value axis) {
  return getTiling(axis).order == Order::Masked;
}

/// The axis of the product's result along which its tiles have lanes, or null.
/// A value comes before a block.
Value findLaneAxis(ContractOp contract, const Variance &variance);

/// Builds a strip of `axis` with no results, and goes on inside it, where
/// `copies` has its axis for that one.
void enterStrip(CodeBuilder &b, Value axis, IRMapping &copies, int64_t lanes,
                int64_t count = 1, bool masked = false);

/// Has `contract`, and what follows it in its block, load `factor`.
void readFactorFrom(ContractOp contract, Value factor, const Stash &stash);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_LOWERING_SUPPORT_PRODUCTS_H
