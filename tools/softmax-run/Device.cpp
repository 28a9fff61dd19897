#include "Device.h"

#include "Messages.h"

#include "softmax/Streams.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

Expected<std::unique_ptr<Device>> Device::open(Target target, StringRef chip) {
  auto device = std::make_unique<Device>();
  device->simulated = target == Target::CudaSim;
  if (Error error = (device->simulated ? openSimulator(chip, 0) : openGpu(0))
                        .moveInto(device->call.device))
    return error;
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
  if (!simulated)
    return std::nullopt;
  return getSimulatorCounters();
}

DeviceCall::DeviceCall(Device &device, const HostCall &host)
    : device(device), host(host) {
  for (const Tensor &tensor : host.getTensors()) {
    const Layout &layout = tensor.getLayout();
    if (!layout.type.isTensor) {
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
