//===- Memory.cpp - Allocating memory -------------------------------------===//

#include "Driver/Driver.h"

using namespace cudasim;

static void allocate(Driver &driver, DevicePointer address, size_t size) {
  driver.memory.allocate(address, size, driver.getChip().memoryBytes());
}

CUDA_SIM_API cuMemAlloc_v2(DevicePointer *pointer, size_t size) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.checkUnsafeCall("cuMemAlloc");
    if (!pointer || size == 0)
      fail(Result::InvalidValue, "cuMemAlloc needs a pointer and a size");
    DevicePointer address = driver.memory.reserveAddress();
    allocate(driver, address, size);
    driver.getContext().allocations.push_back(address);
    *pointer = address;
  });
}

CUDA_SIM_API cuMemFree_v2(DevicePointer pointer) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.checkUnsafeCall("cuMemFree");
    if (pointer)
      driver.memory.free(pointer);
  });
}

CUDA_SIM_API cuMemGetInfo_v2(size_t *available, size_t *total) {
  return enter(Needs::Context, [&](Driver &driver) {
    deref(total) = driver.getChip().memoryBytes();
    deref(available) = *total - driver.memory.getBytesInUse();
  });
}

/// Kernels cannot reach this memory, as they could on a card.
CUDA_SIM_API cuMemAllocHost_v2(void **pointer, size_t size) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.checkUnsafeCall("cuMemAllocHost");
    std::vector<std::max_align_t> memory(size / sizeof(std::max_align_t) + 1);
    deref(pointer) = memory.data();
    driver.hostAllocations[*pointer] = std::move(memory);
  });
}

CUDA_SIM_API cuMemFreeHost(void *pointer) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.checkUnsafeCall("cuMemFreeHost");
    if (pointer && !driver.hostAllocations.erase(pointer))
      fail(Result::InvalidValue, pointer, " is not from cuMemAllocHost");
  });
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

static void checkPools(Driver &driver) {
  if (!driver.getChip().memoryPools)
    fail(Result::NotSupported, "the device has no memory pools");
}

/// Gives whether the stream records the call. Otherwise it changes the pool at
/// once, which another stream's capture may forbid.
static bool checkPoolCall(Driver &driver, const char *name, Handle stream) {
  checkPools(driver);
  if (driver.findCapture(stream))
    return true;
  driver.checkUnsafeCall(name);
  return false;
}

CUDA_SIM_API cuMemAllocAsync(DevicePointer *pointer, size_t size,
                             Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    deref(pointer) = 0;
    bool isCaptured = checkPoolCall(driver, "cuMemAllocAsync", stream);
    if (size == 0)
      return;
    DevicePointer address = driver.memory.reserveAddress();
    if (isCaptured)
      driver.graphAllocations.insert(address);
    driver.submit(stream, [=](Driver &now) { allocate(now, address, size); });
    *pointer = address;
  });
}

CUDA_SIM_API cuMemFreeAsync(DevicePointer pointer, Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    bool isCaptured = checkPoolCall(driver, "cuMemFreeAsync", stream);
    if (!pointer)
      return;
    if (isCaptured && !driver.graphAllocations.count(pointer))
      fail(Result::InvalidValue, "a graph cannot free ", Hex{pointer},
           ", which no graph allocated");
    driver.submit(stream, [=](Driver &now) { now.memory.free(pointer); });
  });
}

CUDA_SIM_API cuDeviceGetDefaultMemPool(Handle *pool, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    checkPools(driver);
    deref(pool) = driver.poolHandle;
  });
}

static uint64_t &poolAttribute(Driver &driver, Handle pool, int attribute) {
  constexpr int releaseThreshold = 4;
  driver.checkUnsafeCall("using a pool's attribute");
  if (pool != driver.poolHandle)
    fail(Result::InvalidValue, Hex{pool}, " is not a memory pool");
  if (attribute != releaseThreshold)
    fail(Result::InvalidValue, "the simulator has no pool attribute ",
         attribute);
  return driver.poolReleaseThreshold;
}

CUDA_SIM_API cuMemPoolGetAttribute(Handle pool, int attribute,
                                   uint64_t *value) {
  return enter(Needs::Init, [&](Driver &driver) {
    deref(value) = poolAttribute(driver, pool, attribute);
  });
}

CUDA_SIM_API cuMemPoolSetAttribute(Handle pool, int attribute,
                                   const uint64_t *value) {
  return enter(Needs::Init, [&](Driver &driver) {
    poolAttribute(driver, pool, attribute) = deref(value);
  });
}
