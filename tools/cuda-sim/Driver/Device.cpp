//===- Device.cpp - The device and its primary context --------------------===//

#include "Driver/Driver.h"

#include <cstdio>
#include <cstdlib>

using namespace cudasim;

const Chip &Driver::getChip() {
  if (!chip) {
    const char *name = std::getenv("CUDA_SIM_CHIP");
    chip = &Chip::find(name && *name ? name : "sm_90");
  }
  return *chip;
}

void cudasim::checkDevice(int device) {
  if (device != 0)
    fail(Result::InvalidDevice, "there is no device ", device);
}

static void checkContext(const Driver &driver, Handle context) {
  if (context != driver.contextHandle)
    fail(Result::InvalidContext, Hex{context}, " is not a context");
}

CUDA_SIM_API cudaSimSetChip(int sm) {
  return enter(Needs::Nothing, [&](Driver &driver) {
    driver.chip = &Chip::find(concat("sm_", sm));
  });
}

extern "C" [[gnu::visibility("default")]] void
cudaSimGetCounters(uint64_t counters[3]) {
  enter(Needs::Nothing, [&](Driver &driver) {
    deref(counters) = driver.counters.launches;
    counters[1] = driver.counters.bytesRead;
    counters[2] = driver.counters.bytesWritten;
  });
}

CUDA_SIM_API cuInit(unsigned flags) {
  return enter(Needs::Nothing, [&](Driver &driver) {
    if (flags)
      fail(Result::InvalidValue, "the flags of cuInit must be 0");
    driver.getChip();
    driver.isInitialized = true;
  });
}

CUDA_SIM_API cuDriverGetVersion(int *version) {
  return enter(Needs::Nothing, [&](Driver &) { deref(version) = 13000; });
}

CUDA_SIM_API cuDeviceGetCount(int *count) {
  return enter(Needs::Init, [&](Driver &) { deref(count) = 1; });
}

CUDA_SIM_API cuDeviceGet(int *device, int ordinal) {
  return enter(Needs::Init, [&](Driver &) {
    checkDevice(ordinal);
    deref(device) = ordinal;
  });
}

CUDA_SIM_API cuDeviceGetName(char *name, int length, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    if (length <= 0)
      fail(Result::InvalidValue, "the name's buffer is empty");
    std::snprintf(&deref(name), length, "Simulated %s", driver.getChip().model);
  });
}

CUDA_SIM_API cuDeviceGetAttribute(int *value, int attribute, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(value) = driver.getChip().attribute(attribute);
  });
}

CUDA_SIM_API cuDevicePrimaryCtxRetain(Handle *context, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(context) = driver.contextHandle;
    ++driver.contextRetains;
  });
}

CUDA_SIM_API cuDevicePrimaryCtxRelease_v2(int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    if (driver.contextRetains == 0)
      fail(Result::InvalidContext, "the primary context is not retained");
    if (--driver.contextRetains == 0) {
      driver.context = Context();
      driver.memory.freeAll();
    }
  });
}

CUDA_SIM_API cuCtxPushCurrent_v2(Handle context) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkContext(driver, context);
    ++getContextDepth();
  });
}

CUDA_SIM_API cuCtxPopCurrent_v2(Handle *context) {
  return enter(Needs::Init, [&](Driver &driver) {
    if (getContextDepth() == 0)
      fail(Result::InvalidContext, "this thread has no current context");
    --getContextDepth();
    if (context)
      *context = driver.contextHandle;
  });
}

CUDA_SIM_API cuCtxGetCurrent(Handle *context) {
  return enter(Needs::Init, [&](Driver &driver) {
    deref(context) = getContextDepth() ? driver.contextHandle : 0;
  });
}

/// Replaces the top of the stack; a null context pops it.
CUDA_SIM_API cuCtxSetCurrent(Handle context) {
  return enter(Needs::Init, [&](Driver &driver) {
    if (context)
      checkContext(driver, context);
    unsigned &depth = getContextDepth();
    depth = (depth ? depth - 1 : 0) + (context ? 1 : 0);
  });
}

CUDA_SIM_API cuCtxGetDevice(int *device) {
  return enter(Needs::Context, [&](Driver &) { deref(device) = 0; });
}
