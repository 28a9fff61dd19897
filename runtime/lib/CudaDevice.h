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
  bool hasPools = false;

  std::mutex modulesMutex;
  /// By the hash of their PTX.
  std::map<uint64_t, softmax::runtime::LoadedModule> modules;
};

namespace softmax::runtime {

/// While a graph is captured, the driver by default refuses to allocate, load
/// or wait, on any thread, and spoils the capture if asked to. That guards
/// against work which a replay would miss. Ours is either recorded, done once
/// for good, or on another stream, so this lifts the guard for the thread.
class RelaxedCapture {
public:
  explicit RelaxedCapture(SoftmaxRtCall *call);
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture();

private:
  bool exchange();

  SoftmaxRtCall *call;
  CaptureMode mode = CaptureMode::Relaxed;
  bool isExchanged;
};

/// Makes the context of a call's device current and relaxes the capture mode,
/// and afterwards leaves the thread with what it had.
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
  RelaxedCapture relaxed;
  bool pushed = false;
};

/// Asks the driver for the blocks in the largest cluster that any kernel can
/// have on the call's device, which must have clusters.
int32_t findLargestCluster(SoftmaxRtCall *call);

/// Has the device's pool keep freed workspaces mapped.
void preparePool(SoftmaxRtCall *call, int deviceId);
void *allocateOnDevice(SoftmaxRtCall *call, int64_t bytes);
void freeOnDevice(SoftmaxRtCall *call, void *memory);

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_CUDADEVICE_H
