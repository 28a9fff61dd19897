// Kernels for matrix_kernels.py, each run by blocks of two warps. A template
// argument plants a fault.
//
// The wmma API would be no check of the layouts: nvcc passes its fragments on
// as opaque, and only ptxas places their elements.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <type_traits>

enum Fault { None, NoWait, NoBarrier, NoBarrierBeforeRefill, DivergentProduct };

constexpr int side = 32, threads = 64;

/// The padding puts eight rows in different banks.
template <typename T>
struct alignas(16) Tile {
  T at[side][side + 8];

  __device__ void fetch(const T *from, int stride) {
    for (int piece = threadIdx.x; piece < side * side / 8; piece += threads) {
      int row = piece / (side / 8), column = piece % (side / 8) * 8;
      __pipeline_memcpy_async(&at[row][column], from + row * stride + column,
                              16);
    }
  }

  /// 16 x 16 elements, as four 8 x 8 that go down and then across.
  template <bool Transposes>
  __device__ uint4 load(int row, int column) const {
    int lane = threadIdx.x % 32;
    unsigned address =
        __cvta_generic_to_shared(&at[row + lane % 16][column + lane / 16 * 8]);
    uint4 r;
#define LOAD(suffix)                                                           \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" suffix                          \
               ".shared.b16 {%0, %1, %2, %3}, [%4];"                           \
               : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)                    \
               : "r"(address)                                                  \
               : "memory")
    if constexpr (Transposes)
      LOAD(".trans");
    else
      LOAD("");
    return r;
  }
};

template <typename T>
__device__ void multiply(float (&c)[4], uint4 a, unsigned b0, unsigned b1) {
#define MULTIPLY(types)                                                        \
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." types ".f32 "          \
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "                \
               "{%0, %1, %2, %3};"                                             \
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                \
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1))
  if constexpr (std::is_same_v<T, half>)
    MULTIPLY("f16.f16");
  else
    MULTIPLY("bf16.bf16");
}

/// A warp's 16 x 32 sums.
using Strip = float[side / 8][4];

/// Adds a times the 16 rows of b from k on.
template <typename T>
__device__ void addProduct(Strip &sums, uint4 a, const Tile<T> &b, int k) {
  for (int n = 0; n < side / 8; n += 2) {
    uint4 pair = b.template load<true>(k, 8 * n);
    multiply<T>(sums[n], a, pair.x, pair.y);
    multiply<T>(sums[n + 1], a, pair.z, pair.w);
  }
}

__device__ int firstRow() { return threadIdx.x / 32 * 16; }
__device__ int rowOf(int i) {
  return firstRow() + threadIdx.x % 32 / 4 + i / 2 * 8;
}
__device__ int columnOf(int n, int i) {
  return 8 * n + threadIdx.x % 4 * 2 + i % 2;
}

/// The next pair of tiles arrives while this one is multiplied.
template <typename T, Fault fault = None>
__device__ void product(const T *a, const T *b, float *c, int depth,
                        int columns) {
  __shared__ Tile<T> left[2], right[2];
  auto fetch = [&](int step) {
    if (step * side < depth) {
      left[step % 2].fetch(a + (blockIdx.y * depth + step) * side, depth);
      right[step % 2].fetch(b + (step * columns + blockIdx.x) * side, columns);
    }
    __pipeline_commit();
  };
  Strip sums = {};
  fetch(0);
  for (int step = 0; step * side < depth; ++step) {
    fetch(step + 1);
    __pipeline_wait_prior(fault == NoWait ? 2 : 1);
    if (fault != NoBarrier || step == 0)
      __syncthreads();
    for (int k = 0; k < side; k += 16) {
      uint4 rows = left[step % 2].template load<false>(firstRow(), k);
      if (fault == DivergentProduct && threadIdx.x % 32 < 31)
        multiply<T>(sums[0], rows, 0, 0);
      addProduct(sums, rows, right[step % 2], k);
    }
    if (fault != NoBarrierBeforeRefill)
      __syncthreads();
  }
  c += (blockIdx.y * columns + blockIdx.x) * side;
  for (int n = 0; n < side / 8; ++n)
    for (int i = 0; i < 4; ++i)
      c[rowOf(i) * columns + columnOf(n, i)] = sums[n][i];
}

template <typename T>
__device__ unsigned pack(const float *pair) {
  if constexpr (std::is_same_v<T, half>) {
    half2 packed = __floats2half2_rn(pair[0], pair[1]);
    return reinterpret_cast<unsigned &>(packed);
  } else {
    nv_bfloat162 packed = __floats2bfloat162_rn(pair[0], pair[1]);
    return reinterpret_cast<unsigned &>(packed);
  }
}

/// Turns scores into powers, for the row of elements `first` and `first` + 1.
__device__ void weigh(Strip &scores, Strip &sums, int first, float &peak,
                      float &total) {
  float higher = peak;
  for (auto &four : scores)
    higher = fmaxf(higher, fmaxf(four[first], four[first + 1]));
  for (int step : {1, 2})
    higher = fmaxf(higher, __shfl_xor_sync(~0U, higher, step));
  float scale = rsqrtf(side), shrink = __expf((peak - higher) * scale);
  peak = higher;
  total *= shrink;
  for (int n = 0; n < side / 8; ++n) {
    for (int i : {first, first + 1}) {
      total += scores[n][i] = __expf((scores[n][i] - peak) * scale);
      sums[n][i] *= shrink;
    }
  }
}

/// Causal, with a depth of `side`.
template <typename T>
__device__ void attention(const T *q, const T *k, const T *v, T *o,
                          int length) {
  __shared__ Tile<T> queries, keys, values;
  int head = blockIdx.y * length * side, own = head + blockIdx.x * side * side;
  queries.fetch(q + own, side);
  Strip sums = {};
  float peaks[2] = {-INFINITY, -INFINITY}, totals[2] = {};
  for (int step = 0; step <= blockIdx.x; ++step) {
    keys.fetch(k + head + step * side * side, side);
    __pipeline_commit();
    values.fetch(v + head + step * side * side, side);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    Strip scores = {};
    for (int d = 0; d < side; d += 16) {
      uint4 rows = queries.template load<false>(firstRow(), d);
      for (int n = 0; n < side / 8; n += 2) {
        uint4 pair = keys.template load<false>(8 * n, d);
        multiply<T>(scores[n], rows, pair.x, pair.z);
        multiply<T>(scores[n + 1], rows, pair.y, pair.w);
      }
    }
    for (int n = 0; n < side / 8; ++n)
      for (int i = 0; i < 4; ++i)
        if (step == blockIdx.x && columnOf(n, i) > rowOf(i))
          scores[n][i] = -INFINITY;
    for (int half : {0, 1})
      weigh(scores, sums, 2 * half, peaks[half], totals[half]);
    __pipeline_wait_prior(0);
    __syncthreads();
    for (int n = 0; n < side / 8; n += 2)
      addProduct(sums,
                 {pack<T>(scores[n]), pack<T>(scores[n] + 2),
                  pack<T>(scores[n + 1]), pack<T>(scores[n + 1] + 2)},
                 values, 8 * n);
    __syncthreads();
  }
  for (float &total : totals)
    for (int step : {1, 2})
      total += __shfl_xor_sync(~0U, total, step);
  for (int n = 0; n < side / 8; ++n)
    for (int i = 0; i < 4; ++i)
      o[own + rowOf(i) * side + columnOf(n, i)] = sums[n][i] / totals[i / 2];
}

#define PRODUCT(name, T, fault)                                                \
  extern "C" __global__ void name(const T *a, const T *b, float *c, int depth, \
                                  int columns) {                               \
    product<T, fault>(a, b, c, depth, columns);                                \
  }
PRODUCT(productF16, half, None)
PRODUCT(productBF16, nv_bfloat16, None)
PRODUCT(noWait, half, NoWait)
PRODUCT(noBarrier, half, NoBarrier)
PRODUCT(noBarrierBeforeRefill, half, NoBarrierBeforeRefill)
PRODUCT(divergentProduct, half, DivergentProduct)

#define ATTENTION(name, T)                                                     \
  extern "C" __global__ void name(const T *q, const T *k, const T *v, T *o,    \
                                  int length) {                                \
    attention(q, k, v, o, length);                                             \
  }
ATTENTION(attentionF16, half)
ATTENTION(attentionBF16, nv_bfloat16)
