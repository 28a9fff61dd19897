// PyTorch's functions are looked up at run time, so the build needs none.

#include "TorchThreads.h"

#include <dlfcn.h>
#include <pthread.h>

#include <fstream>
#include <sstream>

using namespace softmax::python;

/// Of torch/csrc/stable/c/shim.h, which has both from PyTorch 2.10 on.
static int32_t (*torchGetNumThreads)(uint32_t *count);
static int32_t (*torchParallelFor)(int64_t begin, int64_t end, int64_t grain,
                                   void (*run)(int64_t begin, int64_t end,
                                               void *context),
                                   void *context);
/// `at::get_num_threads`, for the versions before.
static int (*atGetNumThreads)();

/// What it lacks, the runtime supplies from its own pool.
static SoftmaxRtExecutor executor = {};

static int32_t getNumThreads(void *) {
  if (!torchGetNumThreads)
    return atGetNumThreads();
  uint32_t count = 1;
  torchGetNumThreads(&count);
  return static_cast<int32_t>(count);
}

static void parallelFor(void *, int32_t count, SoftmaxRtBody body, void *job) {
  std::pair work(body, job);
  auto run = [](int64_t begin, int64_t end, void *context) {
    auto [body, job] = *static_cast<decltype(work) *>(context);
    for (int64_t index = begin; index < end; ++index)
      body(job, static_cast<int32_t>(index));
  };
  torchParallelFor(0, count, /*grain=*/1, run, &work);
}

/// The fork may have come before this module was loaded, so the kernel is
/// asked: the ninth field of the status holds the process's flags.
static bool isForkedChild() {
  static constexpr unsigned kForkedWithoutExec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  // The second field is a name in parentheses, which may hold anything.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  for (int field = 3; field < 9; ++field)
    fields >> status;
  unsigned flags = 0;
  fields >> flags;
  return flags & kForkedWithoutExec;
}

template <typename Function>
static bool lookUp(void *library, const char *name, Function *&function) {
  function = reinterpret_cast<Function *>(dlsym(library, name));
  return function;
}

static void connect() {
  void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return;
  if (lookUp(library, "torch_get_num_threads", torchGetNumThreads) ||
      lookUp(library, "_ZN2at15get_num_threadsEv", atGetNumThreads))
    executor.getNumThreads = getNumThreads;
  // In a forked child, GNU OpenMP waits for ever for its parent's threads.
  if (lookUp(library, "torch_parallel_for", torchParallelFor) &&
      !isForkedChild())
    executor.parallelFor = parallelFor;
  pthread_atfork(nullptr, nullptr, [] { executor.parallelFor = nullptr; });
}

static bool isTorchTensor(nb::handle array) {
  // The GIL guards it. It is never released, for Python is gone by then.
  static nb::handle tensorType;
  if (!array || numpy::isArray(array))
    return false;
  if (!tensorType) {
    nb::handle torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
    nb::object type =
        nb::getattr(torch ? torch : nb::none(), "Tensor", nb::none());
    if (!type.is_type())
      return false;
    tensorType = type.release();
    connect();
  }
  return PyObject_TypeCheck(array.ptr(),
                            reinterpret_cast<PyTypeObject *>(tensorType.ptr()));
}

TorchThreads::TorchThreads(nb::handle array) : isActive(isTorchTensor(array)) {
  if (isActive)
    previous = softmaxRtSetExecutor(&executor);
}

TorchThreads::~TorchThreads() {
  if (isActive)
    softmaxRtSetExecutor(previous);
}
