// Integers that order as floats do.

#ifndef SOFTMAX_LOWERING_SUPPORT_KEYS_H
#define SOFTMAX_LOWERING_SUPPORT_KEYS_H

#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// NaN is the highest, and both zeros are alike. None is the type's lowest.
Value makeKey(CodeBuilder &b, Value value);
/// The float of `type` that has this key.
Value readKey(CodeBuilder &b, Value key, Type type);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_SUPPORT_KEYS_H
