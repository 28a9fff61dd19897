// Checks a caller's buffers, and describes how they lie.

#ifndef SOFTMAX_JIT_BUFFERS_H
#define SOFTMAX_JIT_BUFFERS_H

#include "softmax/Driver/Signature.h"
#include "softmax/Runtime.h"
#include "softmax/Schedule/Choose.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::softmax {

/// A result that is the same memory as no argument, or as more than one.
constexpr int kNoArgument = -1, kSeveralArguments = -2;

llvm::Error checkArguments(const Signature &signature,
                           ArrayRef<SoftmaxRtBuffer> arguments);
llvm::Error checkResult(unsigned number, const SoftmaxRtBuffer &result,
                        ArrayRef<int64_t> sizes);

/// Appends, for each result, the argument whose very memory it is. Any other
/// overlap with a result is an error.
llvm::Error findAliases(const Signature &signature,
                        ArrayRef<SoftmaxRtBuffer> buffers,
                        SmallVectorImpl<int> &aliases);

/// Checks that the code which bufferization makes of `source` serves a call.
llvm::Error checkLayouts(func::FuncOp source, const Signature &signature,
                         ArrayRef<SoftmaxRtBuffer> buffers,
                         ArrayRef<int> aliases);

/// Code is compiled for a dense buffer, or for any strides but one that is 1.
struct BufferLayout : Layout {
  BufferLayout(const ValueType &type, const SoftmaxRtBuffer &buffer);
  bool isDense = true;
};

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_BUFFERS_H
