// A call's workspace, on the host or on a device.

#include "Memory.h"

#include "Call.h"
#include "CudaDevice.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>

using namespace softmax::runtime;

void *softmax::runtime::allocateAligned(int64_t bytes) {
  void *memory = nullptr;
  return posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;
}

void *softmaxRtAllocate(SoftmaxRtCall *call, int64_t bytes) {
  if (bytes < 0)
    fail(call, SOFTMAX_OUT_OF_MEMORY,
         "cannot allocate memory: the size overflows 64 bits");
  if (call->failed)
    return nullptr;

  // Null is kept for failure, so even an empty buffer has an address.
  bytes = std::max<int64_t>(bytes, 1);
  void *memory = nullptr;
  if (call->device)
    DeviceScope(call).invoke(&CudaDriver::cuMemAllocAsync, &memory, bytes,
                             call->stream);
  else if (memory = allocateAligned(bytes); !memory)
    fail(call, SOFTMAX_OUT_OF_MEMORY,
         "out of memory: cannot allocate %" PRId64 " bytes", bytes);
  return memory;
}

void softmaxRtFree(SoftmaxRtCall *call, void *memory) {
  if (call->device && memory)
    DeviceScope(call).release(&CudaDriver::cuMemFreeAsync, memory,
                              call->stream);
  else
    std::free(memory);
}
