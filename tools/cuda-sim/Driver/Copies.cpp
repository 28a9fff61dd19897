//===- Copies.cpp - Copying and filling device memory ---------------------===//

#include "Driver/Driver.h"

#include <cstring>

using namespace cudasim;

constexpr Handle legacyStream = 0;

static uint8_t *deviceBytes(Driver &driver, DevicePointer address,
                            size_t size) {
  Allocation *allocation = driver.memory.find(address, size);
  if (!allocation)
    fail(Result::InvalidValue, "copy or fill of ",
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

CUDA_SIM_API cuMemcpyDtoD_v2(DevicePointer to, DevicePointer from,
                             size_t size) {
  return cuMemcpyDtoDAsync_v2(to, from, size, legacyStream);
}

template <typename T>
static Result submitFill(DevicePointer to, T value, size_t count,
                         Handle stream) {
  return submitCopy(count, stream, [=](Driver &driver) {
    if (to % sizeof(T) != 0 || count > SIZE_MAX / sizeof(T))
      fail(Result::InvalidValue, "cannot fill ", count, " elements of ",
           sizeof(T), " bytes at ", Hex{to});
    uint8_t *bytes = deviceBytes(driver, to, count * sizeof(T));
    for (size_t i = 0; i < count; ++i)
      std::memcpy(bytes + i * sizeof(T), &value, sizeof(T));
  });
}

CUDA_SIM_API cuMemsetD8Async(DevicePointer to, uint8_t value, size_t count,
                             Handle stream) {
  return submitFill(to, value, count, stream);
}

CUDA_SIM_API cuMemsetD8_v2(DevicePointer to, uint8_t value, size_t count) {
  return submitFill(to, value, count, legacyStream);
}

CUDA_SIM_API cuMemsetD16Async(DevicePointer to, uint16_t value, size_t count,
                              Handle stream) {
  return submitFill(to, value, count, stream);
}

CUDA_SIM_API cuMemsetD16_v2(DevicePointer to, uint16_t value, size_t count) {
  return submitFill(to, value, count, legacyStream);
}

CUDA_SIM_API cuMemsetD32Async(DevicePointer to, uint32_t value, size_t count,
                              Handle stream) {
  return submitFill(to, value, count, stream);
}

CUDA_SIM_API cuMemsetD32_v2(DevicePointer to, uint32_t value, size_t count) {
  return submitFill(to, value, count, legacyStream);
}
