#include "CudaDevice.h"

#include "Call.h"

#include <memory>

using namespace softmax::runtime;

RelaxedCapture::RelaxedCapture(SoftmaxRtCall *call)
    : call(call), isExchanged(call->device && exchange()) {}

RelaxedCapture::~RelaxedCapture() {
  if (isExchanged)
    exchange();
}

bool RelaxedCapture::exchange() {
  return call->device->driver.invokeAlways(
      call, &CudaDriver::cuThreadExchangeStreamCaptureMode, &mode);
}

DeviceScope::DeviceScope(SoftmaxRtCall *call) : call(call), relaxed(call) {
  SoftmaxRtDevice *device = call->device;
  if (!device) {
    fail(call, SOFTMAX_DEVICE_ERROR,
         "this is GPU work, but the call has no device");
    return;
  }
  Handle current = nullptr;
  release(&CudaDriver::cuCtxGetCurrent, &current);
  pushed = current != device->context &&
           device->driver.invokeAlways(call, &CudaDriver::cuCtxPushCurrent,
                                       device->context);
}

DeviceScope::~DeviceScope() {
  Handle popped = nullptr;
  if (pushed)
    release(&CudaDriver::cuCtxPopCurrent, &popped);
}

static void queryDevice(SoftmaxRtCall *call, int id, SoftmaxRtDevice &device) {
  const CudaDriver &driver = device.driver;
  SoftmaxRtDeviceInfo &info = device.info;
  auto query = [&](DeviceAttribute attribute) {
    int value = 0;
    driver.invoke(call, &CudaDriver::cuDeviceGetAttribute, &value, attribute,
                  id);
    return value;
  };
  driver.invoke(call, &CudaDriver::cuDeviceGetName, info.name,
                sizeof(info.name), id);
  info.chip = 10 * query(DeviceAttribute::ChipMajor) +
              query(DeviceAttribute::ChipMinor);
  info.multiprocessors = query(DeviceAttribute::Multiprocessors);
  info.sharedBytes = query(DeviceAttribute::SharedBytesOptIn);
  info.l2Bytes = query(DeviceAttribute::L2Bytes);
  info.hasClusters = query(DeviceAttribute::ClusterLaunch);
  device.hasPools = query(DeviceAttribute::MemoryPools);
}

static SoftmaxRtDevice *openDevice(SoftmaxRtCall *call, const char *driverPath,
                                   int ordinal) {
  auto device = std::make_unique<SoftmaxRtDevice>();
  CudaDriver &driver = device->driver;
  int id = 0;
  driver.load(call, driverPath);
  driver.invoke(call, &CudaDriver::cuInit, 0);
  driver.invoke(call, &CudaDriver::cuDeviceGet, &id, ordinal);
  queryDevice(call, id, *device);
  if (call->failed)
    return nullptr;

  call->device = device.get();
  RelaxedCapture relaxed(call);
  driver.invoke(call, &CudaDriver::cuDevicePrimaryCtxRetain, &device->context,
                id);
  if (!call->failed && device->hasPools)
    preparePool(call, id);
  bool asks = !call->failed && device->info.hasClusters;
  device->info.largestCluster = asks ? findLargestCluster(call) : 1;
  return call->failed ? nullptr : device.release();
}

void softmaxRtOpenDevice(SoftmaxRtCall *call, const char *driverPath,
                         int32_t ordinal) {
  if (call->failed)
    return;
  if (!driverPath)
    driverPath = "libcuda.so.1";

  // Never destroyed: other threads may still launch while the process exits.
  static auto &devices =
      *new std::map<std::pair<std::string, int>, SoftmaxRtDevice *>;
  static std::mutex mutex;
  std::lock_guard<std::mutex> lock(mutex);
  SoftmaxRtDevice *&device = devices[{driverPath, ordinal}];
  if (!device)
    device = openDevice(call, driverPath, ordinal);
  call->device = device;
}

const SoftmaxRtDeviceInfo *
softmaxRtGetDeviceInfo(const SoftmaxRtDevice *device) {
  return &device->info;
}
