#ifndef SOFTMAX_CONVERSION_SUPPORT_OUTLINING_H
#define SOFTMAX_CONVERSION_SUPPORT_OUTLINING_H

#include "mlir/IR/Region.h"

namespace mlir::softmax {

/// Makes `region` use nothing from outside. Ops for which `isCheap` holds are
/// copied into it, and other values become trailing arguments of its entry
/// block. Returns those values.
SmallVector<Value> isolate(Region &region,
                           function_ref<bool(Operation *)> isCheap);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SUPPORT_OUTLINING_H
