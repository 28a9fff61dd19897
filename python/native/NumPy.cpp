// NumPy's arrays, through its C API: unlike its DLPack export, that costs
// nothing and covers bf16.

#include "Tensor.h"

#define NPY_NO_DEPRECATED_API NPY_API_VERSION
#include <numpy/arrayobject.h>

using namespace softmax::python;

static PyArrayObject *asArray(nb::handle array) {
  return reinterpret_cast<PyArrayObject *>(array.ptr());
}

static nb::object stealOrThrow(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

static DLDataType getElement(nb::handle array) {
  int number = PyArray_TYPE(asArray(array));
  auto bits = static_cast<uint8_t>(8 * PyArray_ITEMSIZE(asArray(array)));
  if (PyTypeNum_ISFLOAT(number))
    return {kDLFloat, bits, 1};
  if (PyTypeNum_ISSIGNED(number))
    return {kDLInt, bits, 1};
  if (PyTypeNum_ISBOOL(number))
    return {SOFTMAX_DL_BOOL, bits, 1};
  if (array.attr("dtype").attr("name").equal(nb::str("bfloat16")))
    return {kDLBfloat, bits, 1};
  refuseElement(array);
}

/// A new reference.
static PyArray_Descr *getDescriptor(DLDataType dtype) {
  if (dtype.code == kDLBfloat) {
    nb::object type = nb::module_::import_("ml_dtypes").attr("bfloat16");
    PyArray_Descr *descriptor = nullptr;
    if (!PyArray_DescrConverter(type.ptr(), &descriptor))
      throw nb::python_error();
    return descriptor;
  }
  static constexpr int kIntegers[] = {NPY_INT8, NPY_INT16, NPY_INT32,
                                      NPY_INT64};
  static constexpr int kFloats[] = {NPY_NOTYPE, NPY_HALF, NPY_FLOAT,
                                    NPY_DOUBLE};
  int width = __builtin_ctz(dtype.bits / 8);
  if (dtype.code == SOFTMAX_DL_BOOL)
    return PyArray_DescrFromType(NPY_BOOL);
  return PyArray_DescrFromType(dtype.code == kDLFloat ? kFloats[width]
                                                      : kIntegers[width]);
}

void numpy::initialize() {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
}

bool numpy::isArray(nb::handle object) { return PyArray_Check(object.ptr()); }

DLTensor numpy::view(nb::handle array, Access access, Storage &storage) {
  PyArrayObject *source = asArray(array);
  int rank = PyArray_NDIM(source);
  checkRank(rank);
  DLDataType dtype = getElement(array);
  if (!getElementName(dtype))
    refuseElement(array);
  if (!PyArray_CheckExact(array.ptr()) &&
      nb::isinstance(array,
                     nb::module_::import_("numpy.ma").attr("MaskedArray")))
    throw nb::type_error("the mask of a numpy.ma array would be ignored; pass "
                         "its data and its mask apart");

  if (access == Access::Write) {
    if (PyArray_FailUnlessWriteable(source, "out") < 0)
      throw nb::python_error();
    if (!PyArray_ISBEHAVED_RO(source))
      throw nb::value_error(
          "out must be aligned and in this machine's byte order");
  } else if (access != Access::Inspect && !PyArray_ISBEHAVED_RO(source)) {
    // A big-endian file or a field of a packed record has to be copied.
    storage.owner = stealOrThrow(
        PyArray_FromArray(source, getDescriptor(dtype), NPY_ARRAY_ALIGNED));
    source = asArray(storage.owner);
  }

  for (int dim = 0; dim < rank; ++dim) {
    storage.shape[dim] = PyArray_DIM(source, dim);
    storage.strides[dim] = PyArray_STRIDE(source, dim) / (dtype.bits / 8);
  }
  return {PyArray_DATA(source), {kDLCPU, 0},     rank, dtype,
          storage.shape,        storage.strides, 0};
}

nb::object numpy::allocate(const SoftmaxType &type, const int64_t *strides) {
  npy_intp steps[SOFTMAX_MAX_RANK];
  for (int dim = 0; dim < type.rank; ++dim)
    steps[dim] = strides[dim] * (type.dtype.bits / 8);
  return stealOrThrow(PyArray_NewFromDescr(
      &PyArray_Type, getDescriptor(type.dtype), type.rank, type.shape, steps,
      /*data=*/nullptr, /*flags=*/0, /*obj=*/nullptr));
}
