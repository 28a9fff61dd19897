// Has the driver compile a kernel's PTX, once, and launches it.

#include "Call.h"
#include "CudaDevice.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

using namespace softmax::runtime;

static constexpr int64_t kMaxBlocks = INT32_MAX;
static constexpr int32_t kMaxPortableCluster = 8;

static Handle loadModule(SoftmaxRtCall *call, const DeviceScope &scope,
                         const char *ptx) {
  char log[SOFTMAX_RT_ERROR_SIZE] = "";
  JitOption options[] = {JitOption::ErrorLog, JitOption::ErrorLogBytes};
  void *values[] = {log, reinterpret_cast<void *>(sizeof(log))};
  Handle module = nullptr;
  scope.invoke(&CudaDriver::cuModuleLoadDataEx, &module, ptx, 2, options,
               values);
  if (log[0] && call->failed) {
    size_t used = std::strlen(call->error);
    std::snprintf(call->error + used, sizeof(call->error) - used, "\n%s", log);
  }
  return call->failed ? nullptr : module;
}

static LoadedFunction *loadFunction(SoftmaxRtCall *call,
                                    const DeviceScope &scope,
                                    const SoftmaxRtKernel &kernel) {
  LoadedModule &module = call->device->modules[kernel.moduleHash];
  if (auto known = module.functions.find(kernel.name);
      known != module.functions.end())
    return &known->second;

  if (!module.handle)
    module.handle = loadModule(call, scope, kernel.ptx);
  LoadedFunction function;
  scope.invoke(&CudaDriver::cuModuleGetFunction, &function.handle,
               module.handle, kernel.name);
  return call->failed ? nullptr : &(module.functions[kernel.name] = function);
}

/// The kernel's function, opted in to what this launch needs.
static Handle prepareFunction(SoftmaxRtCall *call, const DeviceScope &scope,
                              const SoftmaxRtKernel &kernel,
                              int64_t sharedBytes) {
  std::lock_guard<std::mutex> lock(call->device->modulesMutex);
  LoadedFunction *function = loadFunction(call, scope, kernel);
  if (!function)
    return nullptr;
  auto allow = [&](FunctionAttribute attribute, int value) {
    scope.invoke(&CudaDriver::cuFuncSetAttribute, function->handle, attribute,
                 value);
    return !call->failed;
  };
  if (sharedBytes > function->sharedBytes &&
      allow(FunctionAttribute::MaxDynamicSharedBytes, sharedBytes))
    function->sharedBytes = sharedBytes;
  if (kernel.cluster > kMaxPortableCluster && !function->allowsLargeClusters)
    function->allowsLargeClusters =
        allow(FunctionAttribute::NonPortableClusterSize, 1);
  return function->handle;
}

static int32_t askLargestCluster(const DeviceScope &scope, Handle function,
                                 const LaunchConfig &config) {
  int blocks = 0;
  scope.invoke(&CudaDriver::cuOccupancyMaxPotentialClusterSize, &blocks,
               function, &config);
  return std::max(blocks, 1);
}

/// The driver answers only for a given kernel. Each block of this one takes a
/// whole multiprocessor, so no other needs more room.
int32_t softmax::runtime::findLargestCluster(SoftmaxRtCall *call) {
  static constexpr SoftmaxRtKernel kProbe = {
      ".version 7.8\n.target sm_90\n.address_size 64\n"
      ".visible .entry probe() { ret; }\n",
      "probe", /*moduleHash=*/UINT64_MAX, /*threads=*/1024, /*cluster=*/16};
  DeviceScope scope(call);
  LaunchConfig config;
  config.grid[0] = kProbe.cluster;
  config.block[0] = kProbe.threads;
  config.sharedBytes = call->device->info.sharedBytes;
  return askLargestCluster(
      scope, prepareFunction(call, scope, kProbe, config.sharedBytes), config);
}

static void checkLimits(SoftmaxRtCall *call, const SoftmaxRtKernel &kernel,
                        int64_t clusters, int64_t sharedBytes) {
  const SoftmaxRtDeviceInfo &info = call->device->info;
  if (clusters < 0 || clusters > kMaxBlocks / kernel.cluster)
    fail(call, SOFTMAX_DEVICE_ERROR,
         "kernel %s needs %" PRId64 " x %d blocks, but a grid holds at most "
         "%" PRId64,
         kernel.name, clusters, kernel.cluster, kMaxBlocks);
  if (sharedBytes > info.sharedBytes)
    fail(call, SOFTMAX_DEVICE_ERROR,
         "kernel %s needs %" PRId64 " bytes of shared memory, but %s has %d",
         kernel.name, sharedBytes, info.name, info.sharedBytes);
  if (kernel.cluster > 1 && !info.hasClusters)
    fail(call, SOFTMAX_DEVICE_ERROR,
         "kernel %s needs clusters, which %s does not have", kernel.name,
         info.name);
}

void softmaxRtLaunch(SoftmaxRtCall *call, const SoftmaxRtKernel *kernel,
                     int64_t clusters, int64_t sharedBytes, void **parameters) {
  if (call->failed || clusters == 0)
    return;
  DeviceScope scope(call);
  if (call->failed)
    return;
  checkLimits(call, *kernel, clusters, sharedBytes);
  Handle function = prepareFunction(call, scope, *kernel, sharedBytes);

  ClusterAttribute cluster;
  cluster.dimensions[0] = kernel->cluster;
  LaunchConfig config;
  config.grid[0] = unsigned(clusters) * kernel->cluster;
  config.block[0] = kernel->threads;
  config.sharedBytes = sharedBytes;
  config.stream = call->stream;
  if (kernel->cluster > 1) {
    config.attributes = &cluster;
    config.numAttributes = 1;
  }
  // Small blocks may fit a larger cluster than the device promises.
  const SoftmaxRtDeviceInfo &info = call->device->info;
  if (kernel->cluster > info.largestCluster)
    if (int32_t most = askLargestCluster(scope, function, config);
        kernel->cluster > most)
      fail(call, SOFTMAX_DEVICE_ERROR,
           "kernel %s needs clusters of %d blocks, but %s allows at most %d",
           kernel->name, kernel->cluster, info.name, most);
  scope.invoke(&CudaDriver::cuLaunchKernelEx, &config, function, parameters,
               nullptr);
}
