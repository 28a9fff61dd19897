// The machine's limits: three ways to copy, and a loop of nothing but FMAs.

#include <pthreadpool.h>
#include <stddef.h>
#include <string.h>

// There are enough chains to hide an FMA's latency, and few enough to stay in
// registers.
#if defined(__AVX512F__)
enum { kVectorBytes = 64, kChains = 24 };
#elif defined(__x86_64__) && defined(__AVX__)
enum { kVectorBytes = 32, kChains = 12 };
#elif defined(__x86_64__)
enum { kVectorBytes = 16, kChains = 12 };
#else
enum { kVectorBytes = 16, kChains = 24 };
#endif
enum { kLineBytes = 64, kSteps = 1 << 19 };

typedef float Vector __attribute__((vector_size(kVectorBytes)));

static pthreadpool_t pool;

void setThreads(size_t threads) {
  pthreadpool_destroy(pool);
  pool = pthreadpool_create(threads);
}

enum Method { kMemcpy, kCachedStores, kStreamingStores };

struct Copy {
  char *to;
  const char *from;
  enum Method method;
};

__attribute__((no_builtin("memcpy"), min_vector_width(512))) static void
copySlice(void *context, size_t start, size_t bytes) {
  const struct Copy *job = context;
  Vector *to = (Vector *)(job->to + start);
  const Vector *from = (const Vector *)(job->from + start);
  size_t vectors = job->method == kMemcpy ? 0 : bytes / kVectorBytes;
  if (job->method == kStreamingStores) {
    for (size_t i = 0; i < vectors; ++i)
      __builtin_nontemporal_store(from[i], to + i);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  } else {
    for (size_t i = 0; i < vectors; ++i)
      to[i] = from[i];
  }
  memcpy(to + vectors, from + vectors, bytes - vectors * kVectorBytes);
}

/// Both buffers start on a cache line.
void copy(char *to, const char *from, size_t bytes, enum Method method) {
  struct Copy job = {to, from, method};
  size_t lines = bytes / pthreadpool_get_threads_count(pool) / kLineBytes + 1;
  pthreadpool_parallelize_1d_tile_1d(pool, copySlice, &job, bytes,
                                     lines * kLineBytes, /*flags=*/0);
}

__attribute__((min_vector_width(512))) static void runChains(void *context,
                                                             size_t thread) {
  // Being volatile, it keeps the compiler from folding or merging the chains.
  volatile Vector opaque = (Vector){0} + 0.5f;
  Vector factor = opaque, chains[kChains];
  for (int i = 0; i < kChains; ++i)
    chains[i] = opaque;
  for (int step = 0; step < kSteps; ++step) {
#pragma unroll
    for (int i = 0; i < kChains; ++i)
      chains[i] = chains[i] * factor + factor;
  }
  for (int i = 0; i < kChains; ++i)
    opaque = chains[i];
}

/// Gives the number of floating-point operations done.
double multiplyAndAdd(void) {
  size_t threads = pthreadpool_get_threads_count(pool);
  pthreadpool_parallelize_1d(pool, runChains, NULL, threads, /*flags=*/0);
  return 2.0 * threads * kSteps * kChains * kVectorBytes / sizeof(float);
}
