#include "softmax/Jit/Devices.h"

#include "ForkGuard.h"
#include "softmax/Driver/Status.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>

#include <mutex>

using namespace llvm;
using namespace mlir::softmax;

/// Set once its device is open.
static void *simulator = nullptr;

/// Beside the library that holds this code, or in `../lib` of a program that
/// does.
static std::string findSimulator() {
  Dl_info info;
  link_map *self = nullptr;
  dladdr1(&simulator, &info, reinterpret_cast<void **>(&self), RTLD_DL_LINKMAP);
  bool isProgram = *self->l_name == '\0';
  SmallString<128> path(isProgram ? sys::fs::getMainExecutable("", nullptr)
                                  : self->l_name);
  sys::fs::make_absolute(path);
  sys::path::remove_filename(path);
  sys::path::append(path, isProgram ? "../lib" : ".", "libsoftmax-cuda-sim.so");
  return std::string(path);
}

/// Found at load time, as the library's own path may be relative.
static const std::string &simulatorPath = *new std::string(findSimulator());

template <typename Signature>
static Signature *findFunction(void *library, const char *name) {
  return reinterpret_cast<Signature *>(dlsym(library, name));
}

static Error setChip(void *library, StringRef chip) {
  int number = 0;
  if (!chip.starts_with("sm_") ||
      chip.drop_front(strlen("sm_")).getAsInteger(10, number))
    return createStringError("the simulator has no chip '" + chip + "'");
  int result = findFunction<int(int)>(library, "cudaSimSetChip")(number);
  if (result == 0)
    return Error::success();
  const char *cause = "";
  findFunction<int(int, const char **)>(library, "cuGetErrorString")(result,
                                                                     &cause);
  return createStringError(Twine(cause));
}

Expected<SoftmaxRtDevice *> mlir::softmax::openGpu(int32_t ordinal) {
  ForkGuard guard;
  SoftmaxRtCall call = {};
  softmaxRtOpenDevice(&call, nullptr, ordinal);
  if (call.failed)
    return makeFailure(
        static_cast<SoftmaxStatus>(call.failed),
        Twine(call.error) +
            "; without a GPU, the target cuda-sim (--target=cuda-sim) runs the "
            "same code on a simulator");
  return call.device;
}

Expected<SoftmaxRtDevice *> mlir::softmax::openSimulator(StringRef chip,
                                                         int32_t ordinal) {
  ForkGuard guard;
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  void *library = dlopen(simulatorPath.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeFailure(SOFTMAX_DEVICE_ERROR,
                       Twine("cannot load the GPU simulator: ") + dlerror());
  if (!simulator && !chip.empty())
    if (Error error = setChip(library, chip))
      return error;
  SoftmaxRtCall call = {};
  softmaxRtOpenDevice(&call, simulatorPath.c_str(), ordinal);
  if (call.failed)
    return getFailure(call);
  simulator = library;
  return call.device;
}

SimulatorCounters
SimulatorCounters::operator-(const SimulatorCounters &earlier) const {
  SimulatorCounters difference = *this;
  for (auto [now, then] : zip(difference.totals, earlier.totals))
    now.second -= then.second;
  for (auto [now, then] : zip(difference.instructions, earlier.instructions))
    now.second -= then.second;
  return difference;
}

SimulatorCounters mlir::softmax::getSimulatorCounters() {
  auto *read = findFunction<const char *(unsigned, uint64_t *)>(
      simulator, "cudaSimReadCounter");
  SimulatorCounters counters;
  uint64_t count = 0;
  for (unsigned index = 0; const char *text = read(index, &count); ++index) {
    StringRef name = text;
    bool isClass = name.consume_front("instructions.");
    (isClass ? counters.instructions : counters.totals)
        .emplace_back(name, count);
  }
  return counters;
}
