#ifndef SOFTMAX_LOWERING_SUPPORT_STRIDEDVIEW_H
#define SOFTMAX_LOWERING_SUPPORT_STRIDEDVIEW_H

#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// Whether neighbours along a dimension are known to be neighbours in memory.
bool hasUnitStride(Value memref, unsigned dimension);

/// A memref seen as a flat array. That lets a tile run along any dimension, and
/// lets merged axes run past the end of their inner one.
struct StridedView {
  StridedView(CodeBuilder &b, Value memref);

  /// Where the element at `indices` lies in `flat`.
  Value getOffset(CodeBuilder &b, ValueRange indices) const;
  /// Its address, counted in elements.
  Value getAddress(CodeBuilder &b, ValueRange indices) const {
    return b.add(address, getOffset(b, indices));
  }

  Values strides;
  /// The view, its address in elements, and where index 0 lies in it.
  Value flat, address, origin;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_STRIDEDVIEW_H
