#ifndef SOFTMAX_CONVERSION_SUPPORT_UPSTREAMTOLLVM_H
#define SOFTMAX_CONVERSION_SUPPORT_UPSTREAMTOLLVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::softmax {

/// Upstream's conversions of the dialects that hosts and GPUs share.
void populateUpstreamToLLVMPatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns);

/// Removes the casts that a finished conversion leaves in pairs.
void removeCasts(Operation *root);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SUPPORT_UPSTREAMTOLLVM_H
