// Makes a call's results, in the library of its first array.

#include "Library.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>

using namespace softmax::python;

/// Dense strides, with the dimensions in the order of `model`'s if it has the
/// same shape and is not broadcast. Gives the number of elements.
static int64_t chooseStrides(const SoftmaxType &type, const DLTensor *model,
                             int64_t *strides) {
  int order[SOFTMAX_MAX_RANK];
  std::iota(order, order + type.rank, 0);
  if (model && model->strides &&
      std::equal(type.shape, type.shape + type.rank, model->shape,
                 model->shape + model->ndim) &&
      !std::count(model->strides, model->strides + type.rank, 0))
    std::sort(order, order + type.rank, [&](int a, int b) {
      return std::pair(-std::abs(model->strides[a]), a) <
             std::pair(-std::abs(model->strides[b]), b);
    });
  int64_t elements = 1;
  for (int position = type.rank - 1; position >= 0; --position) {
    strides[order[position]] = elements;
    elements *= type.shape[order[position]];
  }
  return elements;
}

void softmax::python::preferHugePages(void *data, size_t bytes) {
  static constexpr size_t kHugePage = 2 << 20;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, data, bytes))
    madvise(data, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

/// Hands the library memory of ours. PyTorch takes longer to allocate a short
/// row than we take for its softmax.
static nb::object allocateOnHost(const ExchangeApi &exchange,
                                 const SoftmaxType &type,
                                 const int64_t *strides, int64_t elements,
                                 std::optional<DLTensor> *view) {
  struct Header {
    ManagedTensor managed;
    int64_t shape[SOFTMAX_MAX_RANK], strides[SOFTMAX_MAX_RANK];
  };
  static constexpr size_t kAlignment = 64;
  size_t bytes = elements * (type.dtype.bits / 8), space = bytes + kAlignment;
  auto *header = static_cast<Header *>(std::malloc(sizeof(Header) + space));
  if (!header)
    throw std::bad_alloc();
  void *data = header + 1;
  std::align(kAlignment, bytes, data, space);
  preferHugePages(data, bytes);
  std::copy_n(type.shape, type.rank, header->shape);
  std::copy_n(strides, type.rank, header->strides);
  header->managed = {1,
                     0,
                     nullptr,
                     [](ManagedTensor *self) { std::free(self); },
                     0,
                     {data,
                      {kDLCPU, 0},
                      type.rank,
                      type.dtype,
                      header->shape,
                      header->strides,
                      0}};
  if (view)
    *view = header->managed.tensor;
  void *object = nullptr;
  if (exchange.adopt(&header->managed, &object) != 0)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject *>(object));
}

nb::object softmax::python::allocate(const SoftmaxType &type, nb::handle model,
                                     const DLTensor *modelView,
                                     std::optional<DLTensor> *view) {
  int64_t strides[SOFTMAX_MAX_RANK];
  int64_t elements = chooseStrides(type, modelView, strides);
  if (!model || numpy::isArray(model))
    return numpy::allocate(type, strides);

  const Library &library = Library::of(model);
  bool isOnHost = modelView->device.device_type == kDLCPU;
  if (isOnHost && library.exchange)
    return allocateOnHost(*library.exchange, type, strides, elements, view);
  if (isOnHost && !library.allocates)
    return numpy::allocate(type, strides);
  if (!library.allocates)
    throw nb::type_error("on a GPU, arrays other than PyTorch's need out=");
  nb::list shape, steps;
  for (int dim = 0; dim < type.rank; ++dim) {
    shape.append(type.shape[dim]);
    steps.append(strides[dim]);
  }
  return library.self.attr("empty")(model, shape, steps,
                                    getElementName(type.dtype));
}
