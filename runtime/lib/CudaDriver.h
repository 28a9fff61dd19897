// The part of the CUDA driver's ABI that the runtime uses. It is declared here
// and loaded at run time, so that building needs no CUDA Toolkit.

#ifndef SOFTMAX_RUNTIME_CUDADRIVER_H
#define SOFTMAX_RUNTIME_CUDADRIVER_H

#include "softmax/Runtime.h"

#include <cstddef>

namespace softmax::runtime {

/// A context, module, function, stream, event, graph or memory pool.
using Handle = void *;

enum class DeviceAttribute : int {
  Multiprocessors = 16,
  L2Bytes = 38,
  ChipMajor = 75,
  ChipMinor = 76,
  SharedBytesOptIn = 97,
  MemoryPools = 115,
  ClusterLaunch = 120,
};
enum class FunctionAttribute : int {
  MaxDynamicSharedBytes = 8,
  NonPortableClusterSize = 14,
};
enum class JitOption : int { ErrorLog = 5, ErrorLogBytes = 6 };
enum class PoolAttribute : int { ReleaseThreshold = 4 };
enum class CaptureMode : int { ThreadLocal = 1, Relaxed = 2 };
enum class CaptureStatus : int { None = 0 };

/// A `CUlaunchAttribute` that holds a cluster's dimensions.
struct ClusterAttribute {
  int id = 4;
  alignas(8) unsigned dimensions[16] = {1, 1, 1};
};

/// `CUlaunchConfig`.
struct LaunchConfig {
  unsigned grid[3] = {1, 1, 1};
  unsigned block[3] = {1, 1, 1};
  unsigned sharedBytes = 0;
  Handle stream = nullptr;
  ClusterAttribute *attributes = nullptr;
  unsigned numAttributes = 0;
};

/// X(name, the version suffix of its symbol, parameter types...). A device
/// address is passed as a pointer, which it equals in a 64-bit process.
#define SOFTMAX_CUDA_FUNCTIONS(X)                                              \
  X(cuInit, "", unsigned)                                                      \
  X(cuGetErrorName, "", int, const char **)                                    \
  X(cuGetErrorString, "", int, const char **)                                  \
  X(cuDeviceGet, "", int *, int)                                               \
  X(cuDeviceGetName, "", char *, int, int)                                     \
  X(cuDeviceGetAttribute, "", int *, DeviceAttribute, int)                     \
  X(cuDeviceGetDefaultMemPool, "", Handle *, int)                              \
  X(cuDevicePrimaryCtxRetain, "", Handle *, int)                               \
  X(cuCtxGetCurrent, "", Handle *)                                             \
  X(cuCtxPushCurrent, "_v2", Handle)                                           \
  X(cuCtxPopCurrent, "_v2", Handle *)                                          \
  X(cuModuleLoadDataEx, "", Handle *, const void *, unsigned, JitOption *,     \
    void **)                                                                   \
  X(cuModuleGetFunction, "", Handle *, Handle, const char *)                   \
  X(cuFuncSetAttribute, "", Handle, FunctionAttribute, int)                    \
  X(cuLaunchKernelEx, "", const LaunchConfig *, Handle, void **, void **)      \
  X(cuOccupancyMaxPotentialClusterSize, "", int *, Handle,                     \
    const LaunchConfig *)                                                      \
  X(cuMemAlloc, "_v2", void **, size_t)                                        \
  X(cuMemFree, "_v2", void *)                                                  \
  X(cuMemPoolGetAttribute, "", Handle, PoolAttribute, void *)                  \
  X(cuMemPoolSetAttribute, "", Handle, PoolAttribute, void *)                  \
  X(cuMemAllocAsync, "", void **, size_t, Handle)                              \
  X(cuMemFreeAsync, "", void *, Handle)                                        \
  X(cuMemcpyHtoDAsync, "_v2", void *, const void *, size_t, Handle)            \
  X(cuMemcpyDtoHAsync, "_v2", void *, const void *, size_t, Handle)            \
  X(cuMemcpyDtoDAsync, "_v2", void *, const void *, size_t, Handle)            \
  X(cuStreamCreate, "", Handle *, unsigned)                                    \
  X(cuStreamDestroy, "_v2", Handle)                                            \
  X(cuStreamSynchronize, "", Handle)                                           \
  X(cuStreamBeginCapture, "_v2", Handle, CaptureMode)                          \
  X(cuStreamEndCapture, "", Handle, Handle *)                                  \
  X(cuStreamIsCapturing, "", Handle, CaptureStatus *)                          \
  X(cuThreadExchangeStreamCaptureMode, "", CaptureMode *)                      \
  X(cuGraphInstantiateWithFlags, "", Handle *, Handle, unsigned long long)     \
  X(cuGraphLaunch, "", Handle, Handle)                                         \
  X(cuGraphDestroy, "", Handle)                                                \
  X(cuGraphExecDestroy, "", Handle)                                            \
  X(cuEventCreate, "", Handle *, unsigned)                                     \
  X(cuEventRecord, "", Handle, Handle)                                         \
  X(cuEventElapsedTime, "", float *, Handle, Handle)                           \
  X(cuEventDestroy, "_v2", Handle)

struct CudaDriver {
  template <typename Signature>
  struct Function {
    const char *name;
    Signature *address;
  };

#define SOFTMAX_DECLARE(name, suffix, ...)                                     \
  Function<int(__VA_ARGS__)> name{#name, nullptr};
  SOFTMAX_CUDA_FUNCTIONS(SOFTMAX_DECLARE)
#undef SOFTMAX_DECLARE

  /// Finds every function in the library at `path`, or fails `call`.
  void load(SoftmaxRtCall *call, const char *path);

  /// Calls a function unless `call` has failed, and checks its status.
  template <typename F, typename... Arguments>
  void invoke(SoftmaxRtCall *call, F CudaDriver::*function,
              Arguments... arguments) const {
    if (!call->failed)
      invokeAlways(call, function, arguments...);
  }

  /// The same even if `call` has failed. True if the function succeeds.
  template <typename F, typename... Arguments>
  bool invokeAlways(SoftmaxRtCall *call, F CudaDriver::*function,
                    Arguments... arguments) const {
    int status = (this->*function).address(arguments...);
    if (status != 0)
      report(call, (this->*function).name, status);
    return status == 0;
  }

private:
  void report(SoftmaxRtCall *call, const char *function, int status) const;
};

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_CUDADRIVER_H
