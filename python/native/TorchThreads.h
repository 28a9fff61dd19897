// PyTorch's threads spin between its operations, so a second pool would have to
// fight them for the cores. Its tensors run on those threads instead.

#ifndef SOFTMAX_PYTHON_TORCHTHREADS_H
#define SOFTMAX_PYTHON_TORCHTHREADS_H

#include "Tensor.h"

namespace softmax::python {

/// While it lasts, this thread's calls get PyTorch's threads and their count,
/// if `array` is a tensor of PyTorch's. `array` may be null.
class TorchThreads {
public:
  explicit TorchThreads(nb::handle array);
  ~TorchThreads();
  TorchThreads(const TorchThreads &) = delete;

private:
  bool isActive;
  const SoftmaxRtExecutor *previous = nullptr;
};

} // namespace softmax::python

#endif // SOFTMAX_PYTHON_TORCHTHREADS_H
