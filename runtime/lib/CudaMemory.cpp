// Device memory that is ordered on a call's stream.

#include "CudaDevice.h"

using namespace softmax::runtime;

/// By default the driver unmaps freed stream-ordered memory at every
/// synchronisation, and the next call's workspace would have to map it again.
void softmax::runtime::preparePool(SoftmaxRtCall *call, int deviceId) {
  uint64_t wanted = uint64_t(32) << 20;
  uint64_t kept = 0;
  Handle pool = nullptr;
  DeviceScope scope(call);
  scope.invoke(&CudaDriver::cuDeviceGetDefaultMemPool, &pool, deviceId);
  scope.invoke(&CudaDriver::cuMemPoolGetAttribute, pool,
               PoolAttribute::ReleaseThreshold, &kept);
  if (kept < wanted)
    scope.invoke(&CudaDriver::cuMemPoolSetAttribute, pool,
                 PoolAttribute::ReleaseThreshold, &wanted);
}

void *softmax::runtime::allocateOnDevice(SoftmaxRtCall *call, int64_t bytes) {
  DeviceScope scope(call);
  void *memory = nullptr;
  if (call->device->hasPools)
    scope.invoke(&CudaDriver::cuMemAllocAsync, &memory, bytes, call->stream);
  else
    scope.invoke(&CudaDriver::cuMemAlloc, &memory, bytes);
  return memory;
}

void softmax::runtime::freeOnDevice(SoftmaxRtCall *call, void *memory) {
  DeviceScope scope(call);
  if (call->device->hasPools)
    return scope.release(&CudaDriver::cuMemFreeAsync, memory, call->stream);

  // With no pool, a graph cannot own memory, and may be replayed at any time.
  CaptureStatus capture = CaptureStatus::None;
  scope.release(&CudaDriver::cuStreamIsCapturing, call->stream, &capture);
  if (capture != CaptureStatus::None)
    return;
  scope.release(&CudaDriver::cuStreamSynchronize, call->stream);
  scope.release(&CudaDriver::cuMemFree, memory);
}
