// A Python array as the C API sees it.

#ifndef SOFTMAX_PYTHON_TENSOR_H
#define SOFTMAX_PYTHON_TENSOR_H

#include "softmax/softmax.h"

#include <nanobind/nanobind.h>

#include <optional>
#include <stdexcept>

namespace softmax::python {

namespace nb = nanobind;

/// What the compiler or its runtime refused.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Autograd would not see the call.
struct GradientError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// `ReadDetached` is for an array that is known not to require grad.
enum class Access : uint8_t { Inspect, Read, ReadDetached, Write };

bool requiresGrad(nb::handle object);

/// What a `DLTensor` points at. Sizes are copied, because another thread may
/// reshape the array once the GIL is released.
struct Storage {
  int64_t shape[SOFTMAX_MAX_RANK];
  int64_t strides[SOFTMAX_MAX_RANK];
  union {
    double real;
    int64_t integer;
    bool flag;
  } scalar;
  /// Keeps the data alive, where the caller's own object does not.
  nb::object owner;
};

inline bool isSame(DLDataType a, DLDataType b) {
  return a.code == b.code && a.bits == b.bits && a.lanes == b.lanes;
}

/// As MLIR spells it, or null for a type that no kernel takes.
const char *getElementName(DLDataType dtype);

inline bool isOnGpu(DLDevice device) {
  return device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged;
}

/// Describes any array in place. On a GPU it is ready for work on `stream`, or
/// by default on its own library's.
DLTensor viewArray(nb::handle array, Access access, Storage &storage,
                   std::optional<void *> stream = std::nullopt);
DLTensor viewScalar(nb::handle number, DLDataType dtype, Storage &storage);

/// A new array of the kind of `model` and on its device, and in its layout too
/// if it has the same shape. `model` may be null, for NumPy. `view` is set if
/// that comes free.
nb::object allocate(const SoftmaxType &type, nb::handle model,
                    const DLTensor *modelView,
                    std::optional<DLTensor> *view = nullptr);

/// Faulting in a large new result by small pages takes longer than computing
/// it. NumPy gives the same advice for its arrays. It may be ignored.
void preferHugePages(void *data, size_t bytes);

/// The stream on which the library of `array` enqueues its work.
void *getStream(nb::handle array, DLDevice device);

void checkRank(int rank);
[[noreturn]] void refuseElement(nb::handle array);

namespace numpy {
void initialize();
bool isArray(nb::handle object);
DLTensor view(nb::handle array, Access access, Storage &storage);
nb::object allocate(const SoftmaxType &type, const int64_t *strides);
} // namespace numpy

} // namespace softmax::python

#endif // SOFTMAX_PYTHON_TENSOR_H
