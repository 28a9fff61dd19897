//===- Memory.cpp - Allocating and copying device memory ------------------===//

#include "Driver/Driver.h"

#include <cstring>

using namespace cudasim;

using DevicePointer = uint64_t;

constexpr Handle legacyStream = 0;

static void allocate(Driver &driver, DevicePointer address, size_t size) {
  driver.memory.allocate(address, size,
                         uint64_t(driver.getChip().memoryGiB) << 30);
}

static uint8_t *deviceBytes(Driver &driver, DevicePointer address,
                            size_t size) {
  Allocation *allocation = driver.memory.find(address, size);
  if (!allocation)
    fail(Result::InvalidValue, "copy of ",
         driver.memory.explainMiss(address, size));
  return &allocation->bytes[address - allocation->address];
}

template <typename T>
static T *hostBytes(T *pointer) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  if (!pointer || !GlobalMemory::isHostAddress(address))
    fail(Result::InvalidValue, Hex{address}, " is not a host pointer");
  return pointer;
}

CUDA_SIM_API cuMemAlloc_v2(DevicePointer *pointer, size_t size) {
  return enter(Needs::Context, [&](Driver &driver) {
    driver.checkUnsafeCall("cuMemAlloc");
    if (!pointer || size == 0)
      fail(Result::InvalidValue, "cuMemAlloc needs a pointer and a size");
    DevicePointer address = driver.memory.reserveAddress();
    allocate(driver, address, size);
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

CUDA_SIM_API cuMemAllocAsync(DevicePointer *pointer, size_t size,
                             Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    deref(pointer) = 0;
    if (size == 0)
      return;
    DevicePointer address = driver.memory.reserveAddress();
    driver.submit(stream, [=](Driver &now) { allocate(now, address, size); });
    *pointer = address;
  });
}

CUDA_SIM_API cuMemFreeAsync(DevicePointer pointer, Handle stream) {
  return enter(Needs::Context, [&](Driver &driver) {
    if (pointer)
      driver.submit(stream, [=](Driver &now) { now.memory.free(pointer); });
  });
}

CUDA_SIM_API cuDeviceGetDefaultMemPool(Handle *pool, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(pool) = driver.poolHandle;
  });
}

static uint64_t &poolAttribute(Driver &driver, Handle pool, int attribute) {
  constexpr int releaseThreshold = 4;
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

static Result submitCopy(size_t size, Handle stream, const Work &copy) {
  return enter(Needs::Context, [&](Driver &driver) {
    if (size)
      driver.submit(stream, copy);
  });
}

CUDA_SIM_API cuMemcpyHtoDAsync_v2(DevicePointer to, const void *from,
                                  size_t size, Handle stream) {
  return submitCopy(size, stream, [=](Driver &driver) {
    std::memcpy(deviceBytes(driver, to, size), hostBytes(from), size);
  });
}

CUDA_SIM_API cuMemcpyDtoHAsync_v2(void *to, DevicePointer from, size_t size,
                                  Handle stream) {
  return submitCopy(size, stream, [=](Driver &driver) {
    std::memcpy(hostBytes(to), deviceBytes(driver, from, size), size);
  });
}

CUDA_SIM_API cuMemcpyDtoDAsync_v2(DevicePointer to, DevicePointer from,
                                  size_t size, Handle stream) {
  return submitCopy(size, stream, [=](Driver &driver) {
    std::memmove(deviceBytes(driver, to, size), deviceBytes(driver, from, size),
                 size);
  });
}

CUDA_SIM_API cuMemcpyHtoD_v2(DevicePointer to, const void *from, size_t size) {
  return cuMemcpyHtoDAsync_v2(to, from, size, legacyStream);
}

CUDA_SIM_API cuMemcpyDtoH_v2(void *to, DevicePointer from, size_t size) {
  return cuMemcpyDtoHAsync_v2(to, from, size, legacyStream);
}
