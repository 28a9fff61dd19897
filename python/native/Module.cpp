// softmax_mlir._native, whose types are in _native.pyi.

#include "ExitGuard.h"
#include "Kernel.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstring>
#include <numeric>

using namespace softmax::python;
using namespace nb::literals;

static void construct(Kernel *kernel, const nb::bytes &source,
                      std::string target, int32_t device, std::string chip,
                      std::string entry, std::string form, std::string schedule,
                      int64_t blockSize, bool batchInvariant) {
  new (kernel)
      Kernel({source.c_str(), source.size()},
             {std::move(target), std::move(chip), std::move(entry),
              std::move(form), std::move(schedule), blockSize, batchInvariant},
             device);
}

static nb::tuple getType(nb::handle array) {
  Storage storage;
  DLTensor tensor = viewArray(array, Access::Inspect, storage);
  return nb::make_tuple(getElementName(tensor.dtype), tensor.ndim);
}

/// The indices of the first label that is neither a class nor ignored. Asking
/// NumPy would take longer than the loss of a small batch does.
static std::optional<std::vector<int64_t>>
findWrongLabel(nb::handle labels, int64_t classes, int64_t ignored) {
  Storage storage;
  DLTensor tensor = viewArray(labels, Access::Read, storage);
  if (isOnGpu(tensor.device) ||
      std::count(tensor.shape, tensor.shape + tensor.ndim, 0))
    return std::nullopt;
  const char *data =
      static_cast<const char *>(tensor.data) + tensor.byte_offset;
  int unusedBits = 64 - tensor.dtype.bits, bytes = tensor.dtype.bits / 8;
  std::vector<int64_t> at(tensor.ndim);
  for (int64_t count = 0;; ++count) {
    int64_t offset = tensor.strides
                         ? std::inner_product(at.begin(), at.end(),
                                              tensor.strides, int64_t(0))
                         : count;
    uint64_t bits = 0;
    std::memcpy(&bits, data + offset * bytes, bytes);
    int64_t label = static_cast<int64_t>(bits << unusedBits) >> unusedBits;
    if ((label < 0 || label >= classes) && label != ignored)
      return at;
    int dim = tensor.ndim - 1;
    for (; dim >= 0 && ++at[dim] == tensor.shape[dim]; --dim)
      at[dim] = 0;
    if (dim < 0)
      return std::nullopt;
  }
}

namespace {
/// The kernels of a function of one array, and perhaps a temperature, for each
/// element type, rank and axis. Looking them up in Python would take longer
/// than a short row does.
class Family {
public:
  Family(nb::callable make, double coldest, double hottest)
      : make(std::move(make)), coldest(coldest), hottest(hottest) {}

  /// None if the call needs autograd, or a closer look at its temperature.
  nb::object run(nb::handle array, nb::handle axis, nb::handle out,
                 nb::handle temperature) {
    bool isTempered = !temperature.is_none();
    if (requiresGrad(array) || (isTempered && !isOrdinary(temperature)))
      return nb::none();
    Storage storage;
    DLTensor tensor = viewArray(array, Access::ReadDetached, storage);
    long number = PyLong_AsLong(axis.ptr());
    if (number == -1 && PyErr_Occurred())
      throw nb::python_error();
    Key key(tensor.dtype.code, tensor.dtype.bits, tensor.ndim, number,
            isTempered);
    auto found = kernels.find(key);
    if (found == kernels.end())
      found =
          kernels.emplace(key, make(getType(array), number, isTempered)).first;
    return nb::inst_ptr<Kernel>(found->second)
        ->runViewed(isTempered ? nb::make_tuple(array, temperature)
                               : nb::make_tuple(array),
                    out, &tensor);
  }

private:
  bool isOrdinary(nb::handle temperature) const {
    if (!PyFloat_CheckExact(temperature.ptr()))
      return false;
    double value = PyFloat_AsDouble(temperature.ptr());
    return coldest <= value && value <= hottest;
  }

  using Key = std::tuple<uint8_t, uint8_t, int, long, bool>;
  nb::callable make;
  double coldest, hottest;
  std::map<Key, nb::object> kernels;
};
} // namespace

NB_MODULE(_native, module) {
  numpy::initialize();
  ExitGuard::install();
  nb::call_guard<ExitGuard> guard;
  // Kernels in a cache may outlive the module, which is no leak.
  nb::set_leak_warnings(false);

  nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  nb::exception<GradientError> gradientError(module, "GradientError", error);

  nb::class_<Kernel>(module, "Kernel")
      .def("__init__", construct, "source"_a, "target"_a = "", "device"_a = 0,
           "chip"_a = "", "entry"_a = "", "form"_a = "", "schedule"_a = "",
           "block_size"_a = 0, "batch_invariant"_a = false, guard)
      .def("run", &Kernel::run, nb::arg(), nb::arg().none(), guard)
      .def("stats", &Kernel::getStats, nb::arg(), nb::arg().none(), guard)
      .def("emit", &Kernel::emit, guard)
      .def("differentiate", &Kernel::differentiate, "part"_a, "wrt"_a,
           "unused"_a, "recompute"_a = false, "of_sum"_a = false, guard)
      .def("warnings",
           [](Kernel &kernel) { return nb::bytes(kernel.getWarnings()); })
      .def("remarks",
           [](Kernel &kernel) { return nb::bytes(kernel.getRemarks()); })
      .def("count_results", &Kernel::countResults);

  nb::class_<Family>(module, "Family")
      .def(nb::init<nb::callable, double, double>())
      .def("run", &Family::run, nb::arg().none(), nb::arg().none(),
           nb::arg().none(), nb::arg().none(), guard);

  module.def("type_of", getType, nb::arg().none(), guard);
  module.def("find_wrong_label", findWrongLabel, guard);
  module.def("prefer_huge_pages", [](uintptr_t address, size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    preferHugePages(reinterpret_cast<void *>(address), bytes);
  });
  module.def("version", softmaxGetVersion);
  module.def("get_num_threads", softmaxGetNumThreads);
  module.def("set_num_threads",
             [](int32_t threads) { check(softmaxSetNumThreads(threads)); });
}
