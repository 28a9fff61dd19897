// An array library other than NumPy, as far as DLPack and _libraries.py tell.

#ifndef SOFTMAX_PYTHON_LIBRARY_H
#define SOFTMAX_PYTHON_LIBRARY_H

#include "Tensor.h"

namespace softmax::python {

/// `DLManagedTensorVersioned`. Debian's dlpack.h predates this and the next.
struct ManagedTensor {
  uint32_t major, minor;
  void *context;
  void (*deleter)(ManagedTensor *self);
  uint64_t flags;
  DLTensor tensor;
};

/// `DLPackExchangeAPI` of major version 1, which is far cheaper than capsules.
struct ExchangeApi {
  uint32_t major, minor;
  void *previous, *allocate, *exportManaged;
  int (*adopt)(ManagedTensor *tensor, void **object);
  int (*view)(void *object, DLTensor *tensor);
  int (*getStream)(DLDeviceType type, int32_t ordinal, void **stream);
};

/// A `Library` of _libraries.py, with what every call needs looked up once.
struct Library {
  static const Library &of(nb::handle array);

  nb::object arrayType, self, isNegated;
  /// Null where the library has only `__dlpack__`.
  const ExchangeApi *exchange = nullptr;
  bool allocates = false;
};

} // namespace softmax::python

#endif // SOFTMAX_PYTHON_LIBRARY_H
