// An open GPU, and the way to call the driver in its context.

#ifndef SOFTMAX_RUNTIME_CUDADEVICE_H
#define SOFTMAX_RUNTIME_CUDADEVICE_H

#include "CudaDriver.h"

#include <map>
#include <mutex>
#include <string>

namespace softmax::runtime {

struct LoadedFunction {
  Handle handle = nullptr;
  /// What the driver has been told to allow.
  int64_t sharedBytes = 0;
  bool allowsLargeClusters = false;
};

struct LoadedModule {
  Handle handle = nullptr;
  std::map<std::string, LoadedFunction, std::less<>> functions;
};

} // namespace softmax::runtime

struct SoftmaxRtDevice {
  softmax::runtime::CudaDriver driver;
  softmax::runtime::Handle context = nullptr;
  SoftmaxRtDeviceInfo info = {};

  std::mutex modulesMutex;
  /// By the hash of their PTX.
  std::map<uint64_t, softmax::runtime::LoadedModule> modules;
};

namespace softmax::runtime {

/// Makes the context of a call's device current, and afterwards leaves the
/// thread with the one it had.
class DeviceScope {
public:
  explicit DeviceScope(SoftmaxRtCall *call);
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;
  ~DeviceScope();

  /// Calls a driver function unless the call has failed.
  template <typename F, typename... Arguments>
  void invoke(F CudaDriver::*function, Arguments... arguments) const {
    if (!call->failed)
      release(function, arguments...);
  }

  /// Calls one that gives something back, even if the call has failed.
  template <typename F, typename... Arguments>
  void release(F CudaDriver::*function, Arguments... arguments) const {
    if (call->device)
      call->device->driver.invokeAlways(call, function, arguments...);
  }

private:
  SoftmaxRtCall *call;
  bool pushed = false;
};

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_CUDADEVICE_H
