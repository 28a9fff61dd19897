#include "CudaDriver.h"

#include "Call.h"

#include <dlfcn.h>

using namespace softmax::runtime;

void CudaDriver::load(SoftmaxRtCall *call, const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return fail(call, SOFTMAX_DEVICE_ERROR, "no CUDA driver: %s", dlerror());

  auto find = [&](auto &function, const char *symbol) {
    function.address =
        reinterpret_cast<decltype(function.address)>(dlsym(library, symbol));
    if (!function.address)
      fail(call, SOFTMAX_DEVICE_ERROR,
           "the CUDA driver %s has no %s; it must support CUDA 12", path,
           symbol);
  };
#define SOFTMAX_FIND(name, suffix, ...) find(name, #name suffix);
  SOFTMAX_CUDA_FUNCTIONS(SOFTMAX_FIND)
#undef SOFTMAX_FIND
}

void CudaDriver::report(SoftmaxRtCall *call, const char *function,
                        int status) const {
  constexpr int kOutOfMemory = 2;
  SoftmaxStatus kind =
      status == kOutOfMemory ? SOFTMAX_OUT_OF_MEMORY : SOFTMAX_DEVICE_ERROR;
  const char *name = nullptr;
  const char *description = nullptr;
  if (cuGetErrorName.address(status, &name) == 0 &&
      cuGetErrorString.address(status, &description) == 0)
    fail(call, kind, "%s failed with %s: %s", function, name, description);
  else
    fail(call, kind, "%s failed with status %d", function, status);
}
