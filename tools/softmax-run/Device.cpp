#include "Device.h"

#include "Messages.h"

#include "softmax/Streams.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

static std::string findSimulator() {
  SmallString<128> path(sys::fs::getMainExecutable("softmax-run", nullptr));
  sys::path::remove_filename(path);
  sys::path::append(path, "../lib/libsoftmax-cuda-sim.so");
  return path.str().str();
}

template <typename Signature>
static Signature *findFunction(void *library, const char *name) {
  return reinterpret_cast<Signature *>(dlsym(library, name));
}

Error Device::openSimulator(StringRef chip) {
  std::string path = findSimulator();
  simulator = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!simulator)
    return makeError("cannot load the GPU simulator: {0}", dlerror());
  int number = 0;
  if (chip.drop_front(strlen("sm_")).getAsInteger(10, number) ||
      findFunction<int(int)>(simulator, "cudaSimSetChip")(number) != 0)
    return makeError("the simulator does not know the chip {0}", quote(chip));
  softmaxRtOpenDevice(&call, path.c_str(), 0);
  return getStatus();
}

Expected<std::unique_ptr<Device>> Device::open(Target target, StringRef chip) {
  auto device = std::make_unique<Device>();
  if (target == Target::CudaSim) {
    if (Error error = device->openSimulator(chip))
      return error;
  } else {
    softmaxRtOpenDevice(&device->call, nullptr, 0);
    if (device->call.failed)
      return makeError("{0}; without a GPU, --target=cuda-sim runs the same "
                       "code on a simulator",
                       StringRef(device->call.error));
  }
  softmaxRtCreateStream(&device->call);
  if (Error error = device->getStatus())
    return error;
  return device;
}

Device::~Device() { softmaxRtDestroyStream(&call); }

Error Device::getStatus() const {
  return call.failed ? createStringError(Twine(call.error)) : Error::success();
}

const SoftmaxRtDeviceInfo &Device::getInfo() const {
  return *softmaxRtGetDeviceInfo(call.device);
}

std::optional<SimulatorCounters> Device::getCounters() const {
  if (!simulator)
    return std::nullopt;
  uint64_t counts[3];
  findFunction<void(uint64_t *)>(simulator, "cudaSimGetCounters")(counts);
  return SimulatorCounters{counts[0], counts[1], counts[2]};
}

DeviceCall::DeviceCall(Device &device, const HostCall &host)
    : device(device), host(host) {
  for (const Tensor &tensor : host.getTensors()) {
    const Layout &layout = tensor.getLayout();
    if (!layout.type.isTensor && buffers.size() < host.arguments.size()) {
      buffers.push_back(tensor.getBuffer());
      continue;
    }
    char *&copy = copies[&tensor.getMemory()];
    if (!copy) {
      copy = static_cast<char *>(
          softmaxRtAllocate(device.getCall(), layout.getBytes()));
      softmaxRtCopyToDevice(device.getCall(), copy, tensor.getMemory().data(),
                            layout.getBytes());
    }
    if (!copy)
      return;
    buffers.push_back(layout.getBuffer(copy));
  }
}

DeviceCall::~DeviceCall() {
  for (auto [memory, copy] : copies)
    softmaxRtFree(device.getCall(), copy);
}

Error DeviceCall::enqueue(Program &program) const {
  if (Error error = device.getStatus())
    return error;
  return program.run(buffers, device.getCall()->stream);
}

bool DeviceCall::isUnchanged(const Tensor &argument) const {
  constexpr int64_t kChunkBytes = 1 << 24;
  const GuardedMemory &memory = argument.getMemory();
  int64_t total = argument.getLayout().getBytes();
  std::vector<char> chunk(std::min(kChunkBytes, total));
  for (int64_t first = 0; first < total; first += kChunkBytes) {
    int64_t bytes = std::min(kChunkBytes, total - first);
    softmaxRtCopyToHost(device.getCall(), chunk.data(),
                        copies.lookup(&memory) + first, bytes);
    if (std::memcmp(chunk.data(), memory.data() + first, bytes) != 0)
      return false;
  }
  return true;
}

Error DeviceCall::download() const {
  softmaxRtSynchronize(device.getCall());
  for (const Tensor &result : host.results)
    softmaxRtCopyToHost(device.getCall(), result.getMemory().data(),
                        copies.lookup(&result.getMemory()),
                        result.getLayout().getBytes());
  for (auto [index, argument] : enumerate(host.arguments))
    if (argument.getLayout().type.isTensor && !host.isOverwritten(argument) &&
        !isUnchanged(argument) && !device.getCall()->failed)
      return makeError("the kernel wrote to argument {0}", index + 1);
  return device.getStatus();
}
