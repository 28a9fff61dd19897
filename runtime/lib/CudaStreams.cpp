#include "softmax/Streams.h"

#include "CudaDevice.h"

using namespace softmax::runtime;

void softmaxRtCreateStream(SoftmaxRtCall *call) {
  constexpr unsigned kNonBlocking = 1;
  DeviceScope(call).invoke(&CudaDriver::cuStreamCreate, &call->stream,
                           kNonBlocking);
}

void softmaxRtDestroyStream(SoftmaxRtCall *call) {
  if (call->stream)
    DeviceScope(call).release(&CudaDriver::cuStreamDestroy, call->stream);
  call->stream = nullptr;
}

void softmaxRtSynchronize(SoftmaxRtCall *call) {
  DeviceScope(call).invoke(&CudaDriver::cuStreamSynchronize, call->stream);
}

template <typename F>
static void enqueueCopy(SoftmaxRtCall *call, F CudaDriver::*copy, void *to,
                        const void *from, int64_t bytes) {
  if (bytes != 0)
    DeviceScope(call).invoke(copy, to, from, bytes, call->stream);
}

void softmaxRtCopyToDevice(SoftmaxRtCall *call, void *to, const void *from,
                           int64_t bytes) {
  enqueueCopy(call, &CudaDriver::cuMemcpyHtoDAsync, to, from, bytes);
  softmaxRtSynchronize(call);
}

void softmaxRtCopyToHost(SoftmaxRtCall *call, void *to, const void *from,
                         int64_t bytes) {
  enqueueCopy(call, &CudaDriver::cuMemcpyDtoHAsync, to, from, bytes);
  softmaxRtSynchronize(call);
}

void softmaxRtCopyOnDevice(SoftmaxRtCall *call, void *to, const void *from,
                           int64_t bytes) {
  enqueueCopy(call, &CudaDriver::cuMemcpyDtoDAsync, to, from, bytes);
}

void softmaxRtBeginCapture(SoftmaxRtCall *call) {
  DeviceScope(call).invoke(&CudaDriver::cuStreamBeginCapture, call->stream,
                           CaptureMode::ThreadLocal);
}

SoftmaxRtGraph *softmaxRtEndCapture(SoftmaxRtCall *call) {
  DeviceScope scope(call);
  Handle recorded = nullptr;
  Handle executable = nullptr;
  scope.release(&CudaDriver::cuStreamEndCapture, call->stream, &recorded);
  scope.invoke(&CudaDriver::cuGraphInstantiateWithFlags, &executable, recorded,
               0);
  if (recorded)
    scope.release(&CudaDriver::cuGraphDestroy, recorded);
  return static_cast<SoftmaxRtGraph *>(executable);
}

void softmaxRtDestroyGraph(SoftmaxRtCall *call, SoftmaxRtGraph *graph) {
  if (graph)
    DeviceScope(call).release(&CudaDriver::cuGraphExecDestroy, graph);
}

double softmaxRtTimeGraph(SoftmaxRtCall *call, SoftmaxRtGraph *graph) {
  DeviceScope scope(call);
  Handle start = nullptr;
  Handle stop = nullptr;
  float milliseconds = 0;
  scope.invoke(&CudaDriver::cuEventCreate, &start, 0);
  scope.invoke(&CudaDriver::cuEventCreate, &stop, 0);
  scope.invoke(&CudaDriver::cuEventRecord, start, call->stream);
  scope.invoke(&CudaDriver::cuGraphLaunch, graph, call->stream);
  scope.invoke(&CudaDriver::cuEventRecord, stop, call->stream);
  scope.invoke(&CudaDriver::cuStreamSynchronize, call->stream);
  scope.invoke(&CudaDriver::cuEventElapsedTime, &milliseconds, start, stop);
  for (Handle event : {start, stop})
    if (event)
      scope.release(&CudaDriver::cuEventDestroy, event);
  return milliseconds * 1e-3;
}
