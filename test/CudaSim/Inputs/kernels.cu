// Kernels for compiled.py. A template argument plants a fault.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

enum Fault {
  None,
  Overrun,
  Misaligned,
  NoBarrier,
  Uninitialised,
  DivergentBarrier,
  DivergentShuffle,
  NoStartBarrier,
  NoExitBarrier,
};

template <Fault fault, typename Combine>
__device__ float reduceBlock(float value, Combine combine) {
  __shared__ float partials[32];
  if (fault != DivergentShuffle || threadIdx.x % 32 < 16)
    for (int step = 16; step; step /= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, step));
  if (threadIdx.x % 32 == 0)
    partials[threadIdx.x / 32] = value;
  __syncthreads();
  if (fault == DivergentBarrier && threadIdx.x < 64)
    __syncthreads();
  value = partials[0];
  for (int i = 1; i < blockDim.x / 32 + (fault == Uninitialised); ++i)
    value = combine(value, partials[i]);
  return value;
}

/// A block a row.
template <typename T, Fault fault = None>
__device__ void softmax(const T *x, T *y, int length) {
  x += size_t(blockIdx.x) * length;
  y += size_t(blockIdx.x) * length;
  float max = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < length + (fault == Overrun); i += blockDim.x)
    max = fmaxf(max, float(x[i]));
  max = reduceBlock<fault>(max, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < length; i += blockDim.x)
    sum += expf(float(x[i]) - max);
  sum = reduceBlock<fault>(sum, [](float a, float b) { return a + b; });
  for (int i = threadIdx.x; i < length; i += blockDim.x)
    y[i] = T(__expf(float(x[i]) - max) / sum);
}

template <Fault fault>
__device__ void reverse(const float4 *x, float4 *y) {
  extern __shared__ float4 tile[];
  if (fault == Misaligned)
    x = reinterpret_cast<const float4 *>(&x->z);
  tile[threadIdx.x] = x[threadIdx.x];
  if (fault != NoBarrier)
    __syncthreads();
  y[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__device__ void syncCluster() {
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

/// Each block gets the sum of its cluster's inputs.
template <Fault fault>
__device__ void sumCluster(const int *x, int *y) {
  __shared__ int mine;
  if (threadIdx.x == 0)
    mine = x[blockIdx.x];
  if (fault != NoStartBarrier)
    syncCluster();
  int sum = 0;
  for (unsigned rank = 0; rank < __clusterSizeInBlocks(); ++rank)
    sum += *static_cast<int *>(__cluster_map_shared_rank(&mine, rank));
  if (threadIdx.x == 0)
    y[blockIdx.x] = sum;
  if (fault != NoExitBarrier)
    syncCluster();
}

#define KERNEL extern "C" __global__ void
#define SOFTMAX(name, T, fault)                                                \
  KERNEL name(const T *x, T *y, int n) { softmax<T, fault>(x, y, n); }

SOFTMAX(softmaxF32, float, None)
SOFTMAX(softmaxF16, __half, None)
SOFTMAX(softmaxBF16, __nv_bfloat16, None)
SOFTMAX(overrun, float, Overrun)
SOFTMAX(uninitialised, float, Uninitialised)
SOFTMAX(divergentBarrier, float, DivergentBarrier)
SOFTMAX(divergentShuffle, float, DivergentShuffle)
KERNEL reverseTile(float4 *x, float4 *y) { reverse<None>(x, y); }
KERNEL misaligned(float4 *x, float4 *y) { reverse<Misaligned>(x, y); }
KERNEL noBarrier(float4 *x, float4 *y) { reverse<NoBarrier>(x, y); }
KERNEL clusterSum(int *x, int *y) { sumCluster<None>(x, y); }
KERNEL noStartBarrier(int *x, int *y) { sumCluster<NoStartBarrier>(x, y); }
KERNEL noExitBarrier(int *x, int *y) { sumCluster<NoExitBarrier>(x, y); }

/// Divergent loops over an array in local memory.
KERNEL sortRows(int *rows, int length) {
  int row[24];
  rows += threadIdx.x * length;
  for (int i = 0; i < length; ++i) {
    int j = i;
    for (; j > 0 && row[j - 1] > rows[i]; --j)
      row[j] = row[j - 1];
    row[j] = rows[i];
  }
  for (int i = 0; i < length; ++i)
    rows[i] = row[i];
}

/// NVIDIA's math library is a workout for f64 and bit manipulation.
KERNEL softplus(double *x) { x[threadIdx.x] = log(1 + exp(x[threadIdx.x])); }
