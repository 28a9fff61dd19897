// A call's workspace, on the host or on a device, and each thread's scratch.

#include "Memory.h"

#include "Call.h"
#include "CudaDevice.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <memory>

using namespace softmax::runtime;

static void *allocateAligned(int64_t bytes) {
  void *memory = nullptr;
  return posix_memalign(&memory, 64, bytes) == 0 ? memory : nullptr;
}

static constexpr SoftmaxRtAllocator kHeap = {allocateAligned, std::free};
static const SoftmaxRtAllocator *host = &kHeap;

void softmaxRtSetHostAllocator(const SoftmaxRtAllocator *allocator) {
  host = allocator ? allocator : &kHeap;
}

/// Memory that the thread keeps between calls, and that only grows.
static void *reserveOnThread(int64_t bytes) {
  thread_local std::unique_ptr<void, decltype(kHeap.release)> memory{
      nullptr, kHeap.release};
  thread_local int64_t capacity = 0;
  if (bytes > capacity) {
    memory.reset();
    memory.reset(kHeap.allocate(bytes));
    capacity = memory ? bytes : 0;
  }
  return memory.get();
}

Scratch::Scratch(int64_t bytes) {
  if (bytes < 0)
    return;
  bytes = std::max<int64_t>(bytes, 1);
  memory = host == &kHeap ? reserveOnThread(bytes) : host->allocate(bytes);
}

Scratch::~Scratch() {
  if (memory && host != &kHeap)
    host->release(memory);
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
    memory = allocateOnDevice(call, bytes);
  else if (memory = host->allocate(bytes); !memory)
    fail(call, SOFTMAX_OUT_OF_MEMORY,
         "out of memory: cannot allocate %" PRId64 " bytes", bytes);
  return memory;
}

void softmaxRtFree(SoftmaxRtCall *call, void *memory) {
  if (call->device && memory)
    freeOnDevice(call, memory);
  else if (memory)
    host->release(memory);
}
