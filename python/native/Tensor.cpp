// Describes arguments. Arrays other than NumPy's come in by DLPack.

#include "Library.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <map>
#include <string>

using namespace softmax::python;

static const ExchangeApi *findExchangeApi(nb::handle arrayType) {
  static constexpr char kName[] = "dlpack_exchange_api";
  nb::object capsule =
      nb::getattr(arrayType, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), kName))
    return nullptr;
  const auto *api =
      static_cast<ExchangeApi *>(PyCapsule_GetPointer(capsule.ptr(), kName));
  return api->major == 1 && api->view ? api : nullptr;
}

const Library &Library::of(nb::handle array) {
  // The GIL guards it. It is never destroyed, for Python is gone by then.
  static auto &libraries = *new std::map<PyObject *, Library>;
  nb::handle type = array.type();
  if (auto found = libraries.find(type.ptr()); found != libraries.end())
    return found->second;
  nb::object self =
      nb::module_::import_("softmax_mlir._libraries").attr("library_of")(type);
  Library library{nb::borrow(type), self, self.attr("is_negated"),
                  findExchangeApi(type), nb::hasattr(self, "empty")};
  return libraries.try_emplace(type.ptr(), library).first->second;
}

const char *softmax::python::getElementName(DLDataType dtype) {
  static constexpr std::pair<DLDataType, const char *> kNames[] = {
      {{kDLFloat, 32, 1}, "f32"},     {{kDLBfloat, 16, 1}, "bf16"},
      {{kDLFloat, 16, 1}, "f16"},     {{kDLFloat, 64, 1}, "f64"},
      {{kDLInt, 64, 1}, "i64"},       {{kDLInt, 32, 1}, "i32"},
      {{kDLInt, 16, 1}, "i16"},       {{kDLInt, 8, 1}, "i8"},
      {{SOFTMAX_DL_BOOL, 8, 1}, "i1"}};
  for (auto [known, name] : kNames)
    if (isSame(dtype, known))
      return name;
  return nullptr;
}

void softmax::python::checkRank(int rank) {
  if (rank > SOFTMAX_MAX_RANK)
    throw std::invalid_argument("an array has " + std::to_string(rank) +
                                " dimensions, over the limit of " +
                                std::to_string(SOFTMAX_MAX_RANK));
}

void softmax::python::refuseElement(nb::handle array) {
  throw nb::type_error(
      nb::str("an array has dtype {}, but kernels take float16, bfloat16, "
              "float32, float64, bool and signed integers")
          .format(nb::getattr(array, "dtype", nb::str("unknown")))
          .c_str());
}

static DLTensor viewCapsule(const nb::object &capsule, Access access,
                            Storage &storage) {
  nb::ndarray<nb::ro> array;
  if (access != Access::Write)
    array = nb::cast<nb::ndarray<nb::ro>>(capsule);
  else if (nb::ndarray<> writable; nb::try_cast(capsule, writable))
    array = nb::ndarray<nb::ro>(writable);
  else
    throw nb::value_error("out is read-only");
  storage.owner =
      nb::capsule(new nb::ndarray<nb::ro>(array), [](void *held) noexcept {
        delete static_cast<nb::ndarray<nb::ro> *>(held);
      });
  return {const_cast<void *>(array.data()),
          {static_cast<DLDeviceType>(array.device_type()), array.device_id()},
          static_cast<int>(array.ndim()),
          {array.dtype().code, array.dtype().bits, array.dtype().lanes},
          const_cast<int64_t *>(array.shape_ptr()),
          const_cast<int64_t *>(array.stride_ptr()),
          0};
}

bool softmax::python::requiresGrad(nb::handle object) {
  static nb::handle name = PyUnicode_InternFromString("requires_grad");
  return !numpy::isArray(object) &&
         nb::getattr(object, name, nb::none()).is(Py_True);
}

DLTensor softmax::python::viewArray(nb::handle array, Access access,
                                    Storage &storage,
                                    std::optional<void *> stream) {
  if (numpy::isArray(array))
    return numpy::view(array, access, storage);

  const Library &library = Library::of(array);
  if (access == Access::Write) {
    library.self.attr("prepare_write")(array);
  } else if (access != Access::Inspect && !library.isNegated.is_none() &&
             ((access == Access::Read && requiresGrad(array)) ||
              library.isNegated(array).is(Py_True))) {
    storage.owner = library.self.attr("prepare_read")(array);
    array = storage.owner;
  }

  DLTensor tensor;
  if (library.exchange && library.exchange->view(array.ptr(), &tensor) != 0)
    throw nb::python_error();
  // Only `__dlpack__` makes another stream wait for the library's own.
  if (!library.exchange || (stream && isOnGpu(tensor.device) &&
                            getStream(array, tensor.device) != *stream)) {
    nb::object waiting =
        stream ? nb::steal(PyLong_FromVoidPtr(*stream)) : nb::none();
    tensor = viewCapsule(library.self.attr("export")(array, waiting), access,
                         storage);
  }
  checkRank(tensor.ndim);
  if (!getElementName(tensor.dtype))
    refuseElement(array);
  std::copy_n(tensor.shape, tensor.ndim, storage.shape);
  tensor.shape = storage.shape;
  if (tensor.strides) {
    std::copy_n(tensor.strides, tensor.ndim, storage.strides);
    tensor.strides = storage.strides;
  }
  return tensor;
}

DLTensor softmax::python::viewScalar(nb::handle number, DLDataType dtype,
                                     Storage &storage) {
  if (!PyFloat_Check(number.ptr()) && !PyLong_Check(number.ptr()) &&
      requiresGrad(number) &&
      nb::module_::import_("torch").attr("is_grad_enabled")().is(Py_True))
    throw GradientError("a scalar argument requires grad, which it would lose");
  if (dtype.code == SOFTMAX_DL_BOOL) {
    storage.scalar.flag = PyObject_IsTrue(number.ptr()) == 1;
  } else if (dtype.code == kDLInt) {
    storage.scalar.integer = PyLong_AsLongLong(number.ptr());
    dtype = {kDLInt, 64, 1};
  } else {
    storage.scalar.real = PyFloat_AsDouble(number.ptr());
    dtype = {kDLFloat, 64, 1};
  }
  if (PyErr_Occurred())
    throw nb::python_error();
  return {&storage.scalar, {kDLCPU, 0}, 0, dtype, nullptr, nullptr, 0};
}

void *softmax::python::getStream(nb::handle array, DLDevice device) {
  const Library &library = Library::of(array);
  if (!library.exchange)
    return PyLong_AsVoidPtr(
        nb::int_(library.self.attr("stream")(device.device_id)).ptr());
  void *stream = nullptr;
  if (library.exchange->getStream(device.device_type, device.device_id,
                                  &stream) != 0)
    throw nb::python_error();
  return stream;
}
