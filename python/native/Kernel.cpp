#include "Kernel.h"

#include "TorchThreads.h"
#include "Workspace.h"

using namespace softmax::python;

void softmax::python::check(SoftmaxStatus status) {
  switch (status) {
  case SOFTMAX_OK:
    return;
  case SOFTMAX_INVALID_ARGUMENT:
    throw std::invalid_argument(softmaxGetError());
  case SOFTMAX_OUT_OF_MEMORY:
    PyErr_SetString(PyExc_MemoryError, softmaxGetError());
    throw nb::python_error();
  default:
    throw Error(softmaxGetError());
  }
}

template <typename Function>
static void callWithoutGil(Function function) {
  SoftmaxStatus status;
  {
    nb::gil_scoped_release release;
    status = function();
  }
  check(status);
}

static std::string takeText(char *text) {
  return std::unique_ptr<char, void (*)(char *)>(text, softmaxFreeText).get();
}

template <typename Function>
static std::string getText(Function function) {
  char *text = nullptr;
  callWithoutGil([&] { return function(&text); });
  return takeText(text);
}

namespace {
/// An array of fixed length that is on the stack if it is short.
template <typename T>
class SmallArray {
public:
  explicit SmallArray(size_t length)
      : spilled(length > kInline ? new T[length] : nullptr) {}
  T *data() { return spilled ? spilled.get() : local; }
  T &operator[](size_t index) { return data()[index]; }

private:
  static constexpr size_t kInline = 8;
  T local[kInline];
  std::unique_ptr<T[]> spilled;
};
} // namespace

/// The tensors of one call, and the program for the device that they are on.
class Kernel::Call {
public:
  Call(Kernel &kernel, const nb::tuple &objects,
       const DLTensor *first = nullptr);

  /// Takes or allocates the results, and gives what the call returns.
  nb::object bindResults(nb::handle out);
  /// Calls a function of the C API that takes the arguments and the results.
  template <typename Function>
  void perform(Function function) {
    if (kernel.options.target == "cuda-sim")
      return simulate(program, arguments.data(), results.data(), function);
    TorchThreads threads(model);
    std::optional<LentWorkspace> workspace;
    if (stream)
      workspace.emplace(kernel.workspaceBytes, model, *modelView);
    callWithoutGil(function);
  }

  size_t numArguments, numResults;
  SmallArray<DLTensor> arguments, results;
  SoftmaxProgram *program;
  /// That of the first array, if it is on a GPU.
  std::optional<void *> stream;
  /// The first array, which decides the device, the threads and the kind of the
  /// results.
  nb::handle model;

private:
  nb::object allocateResults();
  void placeNear(nb::handle array, const DLTensor &view);

  Kernel &kernel;
  SmallArray<Storage> storage;
  const DLTensor *modelView = nullptr;
};

Kernel::Call::Call(Kernel &kernel, const nb::tuple &objects,
                   const DLTensor *first)
    : numArguments(kernel.signature->numArguments),
      numResults(kernel.signature->numResults), arguments(numArguments),
      results(numResults), program(kernel.firstProgram), kernel(kernel),
      storage(numArguments + numResults) {
  if (objects.size() != numArguments)
    throw nb::type_error(
        nb::str("'{}' takes {} arguments, but was given {}")
            .format(kernel.signature->name, numArguments, objects.size())
            .c_str());
  for (size_t i = 0; i < numArguments; ++i) {
    const SoftmaxType &type = kernel.signature->arguments[i];
    if (type.isScalar) {
      arguments[i] = viewScalar(objects[i], type.dtype, storage[i]);
    } else {
      arguments[i] = i == 0 && first ? *first
                                     : viewArray(objects[i], Access::Read,
                                                 storage[i], stream);
      placeNear(objects[i], arguments[i]);
    }
  }
}

void Kernel::Call::placeNear(nb::handle array, const DLTensor &view) {
  if (model)
    return;
  model = array;
  modelView = &view;
  // On the wrong target, it is the C API that says so.
  if (isOnGpu(view.device) && kernel.options.target != "cpu") {
    program = kernel.getProgram(view.device.device_id);
    stream = getStream(array, view.device);
  }
}

nb::object Kernel::Call::allocateResults() {
  SmallArray<SoftmaxType> types(numResults);
  check(softmaxInferResults(program, arguments.data(), numArguments,
                            types.data(), numResults));
  auto allocateResult = [&](size_t i) {
    std::optional<DLTensor> view;
    nb::object array = allocate(types[i], model, modelView, &view);
    results[i] =
        view ? *view
             : viewArray(array, Access::Inspect, storage[numArguments + i]);
    return array;
  };
  if (numResults == 1)
    return allocateResult(0);
  nb::list arrays;
  for (size_t i = 0; i < numResults; ++i)
    arrays.append(allocateResult(i));
  return nb::tuple(arrays);
}

nb::object Kernel::Call::bindResults(nb::handle out) {
  if (out.is_none())
    return allocateResults();
  bool isSequence =
      nb::isinstance<nb::tuple>(out) || nb::isinstance<nb::list>(out);
  nb::tuple arrays = isSequence ? nb::tuple(out) : nb::make_tuple(out);
  if (arrays.size() != numResults)
    throw nb::type_error(
        nb::str("'{}' has {} results, but out has {} arrays")
            .format(kernel.signature->name, numResults, arrays.size())
            .c_str());
  for (size_t i = 0; i < numResults; ++i) {
    results[i] =
        viewArray(arrays[i], Access::Write, storage[numArguments + i], stream);
    placeNear(arrays[i], results[i]);
  }
  return numResults == 1 ? nb::object(arrays[0]) : nb::object(arrays);
}

Kernel::Kernel(std::string source, Options options, int32_t device)
    : source(std::move(source)), options(std::move(options)),
      firstDevice(device) {
  bool startsOnHost = this->options.target.empty();
  firstProgram = getProgram(startsOnHost ? kHost : device);
  signature = softmaxGetSignature(firstProgram);
}

SoftmaxProgram *Kernel::getProgram(int32_t device) {
  if (auto found = programs.find(device); found != programs.end())
    return found->second.get();
  SoftmaxOptions chosen = SOFTMAX_DEFAULT_OPTIONS;
  chosen.target = options.target.c_str();
  if (options.target.empty() && device != kHost)
    chosen.target = "cuda";
  chosen.device = device == kHost ? 0 : device;
  chosen.chip = options.chip.c_str();
  chosen.entry = options.entry.c_str();
  chosen.form = options.form.c_str();
  chosen.schedule = options.schedule.c_str();
  chosen.blockSize = options.blockSize;
  chosen.batchInvariant = options.batchInvariant;

  SoftmaxProgram *program = nullptr;
  callWithoutGil([&] {
    return softmaxCompile(source.data(), source.size(), &chosen, &program);
  });
  // Another thread may have been quicker.
  return programs.try_emplace(device, Program(program, softmaxFree))
      .first->second.get();
}

nb::object Kernel::runViewed(const nb::tuple &arguments, nb::handle out,
                             const DLTensor *first) {
  Call call(*this, arguments, first);
  nb::object results = call.bindResults(out);
  call.perform([&] {
    return softmaxRun(call.program, call.arguments.data(), call.numArguments,
                      call.results.data(), call.numResults,
                      call.stream.value_or(nullptr));
  });
  return results;
}

std::string Kernel::getStats(const nb::tuple &arguments, nb::handle out) {
  Call call(*this, arguments);
  nb::object results = call.bindResults(out);
  char *text = nullptr;
  call.perform([&] {
    return softmaxGetStats(call.program, call.arguments.data(),
                           call.numArguments, call.results.data(),
                           call.numResults, &text);
  });
  return takeText(text);
}

std::string Kernel::emit(const std::string &stage, const nb::tuple &arguments) {
  if (arguments.empty())
    return getText([&](char **text) {
      return softmaxEmit(firstProgram, stage.c_str(), nullptr, 0, text);
    });
  Call call(*this, arguments);
  TorchThreads threads(call.model);
  return getText([&](char **text) {
    return softmaxEmit(call.program, stage.c_str(), call.arguments.data(),
                       call.numArguments, text);
  });
}

Kernel *Kernel::differentiate(const std::string &part,
                              const std::vector<uint32_t> &wrt,
                              const std::vector<uint32_t> &unused,
                              bool recompute, bool ofSum) {
  uint32_t flags = (recompute ? SOFTMAX_GRADIENT_RECOMPUTE : 0) |
                   (ofSum ? SOFTMAX_GRADIENT_OF_SUM : 0);
  std::string derived = getText([&](char **text) {
    return softmaxDifferentiate(firstProgram, wrt.data(), wrt.size(),
                                unused.data(), unused.size(), flags, text);
  });
  Options own = options;
  own.entry = std::string(signature->name) + "_" + part;
  // Pinned fields need not suit other kernels.
  if (part == "backward")
    own.schedule.clear();
  return new Kernel(std::move(derived), std::move(own), firstDevice);
}
