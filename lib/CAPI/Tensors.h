// Turns a caller's DLPack tensors into the runtime's buffers.

#ifndef SOFTMAX_CAPI_TENSORS_H
#define SOFTMAX_CAPI_TENSORS_H

#include "softmax/Driver/Signature.h"
#include "softmax/softmax.h"

#include "llvm/Support/Error.h"

namespace mlir::softmax {

SoftmaxType describeType(const ValueType &type);

class CallBuffers {
public:
  /// Tensors must lie on `device`. Without one, only scalars need data.
  CallBuffers(const Signature &signature, std::optional<DLDevice> device);

  /// In this order, and once each.
  llvm::Error addArguments(const DLTensor *tensors, size_t count);
  llvm::Error addResults(const DLTensor *tensors, size_t count);

  llvm::ArrayRef<SoftmaxRtBuffer> get() const { return buffers; }

private:
  llvm::Error add(const DLTensor *tensors, size_t count, size_t expected,
                  const char *kind);

  const Signature &signature;
  std::optional<DLDevice> device;
  llvm::SmallVector<SoftmaxRtBuffer, kUsualBuffers> buffers;
  /// For each argument, room for its value if it is a scalar.
  llvm::SmallVector<int64_t, kUsualBuffers> scalars;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CAPI_TENSORS_H
