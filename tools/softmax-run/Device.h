// A GPU, real or simulated, and a call's buffers on it.

#ifndef SOFTMAX_RUN_DEVICE_H
#define SOFTMAX_RUN_DEVICE_H

#include "CallPlan.h"

#include "softmax/Jit/Devices.h"

#include "llvm/ADT/DenseMap.h"

namespace mlir::softmax::runner {

/// The first device of a driver, with a stream of its own.
class Device {
public:
  /// `chip` is what the simulator is to be.
  static llvm::Expected<std::unique_ptr<Device>> open(Target target,
                                                      llvm::StringRef chip);
  ~Device();

  /// For the runtime's functions, whose failure `getStatus` then reports.
  SoftmaxRtCall *getCall() { return &call; }
  llvm::Error getStatus() const;

  const SoftmaxRtDeviceInfo &getInfo() const;
  bool isSimulated() const { return simulated; }
  std::optional<SimulatorCounters> getCounters() const;

private:
  SoftmaxRtCall call = {};
  bool simulated = false;
};

/// A copy of a host call's memory, gaps and all, in allocations of exactly its
/// size. Scalar arguments stay on the host.
class DeviceCall {
public:
  DeviceCall(Device &device, const HostCall &host);
  DeviceCall(const DeviceCall &) = delete;
  DeviceCall &operator=(const DeviceCall &) = delete;
  ~DeviceCall();

  /// Runs `program` on the device's stream, without waiting.
  llvm::Error enqueue(Program &program) const;
  llvm::ArrayRef<SoftmaxRtBuffer> getBuffers() const { return buffers; }
  /// Waits, copies the results back, and checks that no argument has changed.
  llvm::Error download() const;

private:
  bool isUnchanged(const Tensor &argument) const;

  Device &device;
  const HostCall &host;
  llvm::DenseMap<const GuardedMemory *, char *> copies;
  std::vector<SoftmaxRtBuffer> buffers;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_DEVICE_H
