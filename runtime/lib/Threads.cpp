// Spreads a kernel's rows over the threads of one shared pool.

#include "Call.h"
#include "Memory.h"
#include "TaskEnvironment.h"

#include <pthread.h>
#include <pthreadpool.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cinttypes>

using namespace softmax::runtime;

/// Less work than this does not pay for handing it to another thread.
static constexpr int64_t kMinElementsPerRange = 12'000;
/// More than one, so that an idle thread can take work from a delayed one.
static constexpr int64_t kRangesPerThread = 4;

static std::atomic<int32_t> requestedThreads{0};

/// `pool` belongs to whoever set `poolIsBusy`. Nobody waits for it, so this is
/// not a mutex, which a forked child could not reset either.
static std::atomic<bool> poolIsBusy{false};
static pthreadpool_t pool = nullptr;

namespace {
struct Job {
  SoftmaxRtTask task;
  const void *closure;
  int64_t units;
  int64_t scratchBytes;
  int64_t ranges;
  std::atomic<bool> lacksScratch{false};

  void run(int64_t first, int64_t end) {
    Scratch scratch(scratchBytes);
    if (!scratch.data()) {
      lacksScratch = true;
      return;
    }
    TaskEnvironment environment;
    task(closure, first, end, scratch.data());
  }

  /// Ranges differ in length by at most one unit.
  int64_t getStart(int64_t range) const {
    return range * (units / ranges) + std::min(range, units % ranges);
  }
};
} // namespace

static int32_t countAllowedCores() {
  cpu_set_t cores;
  // The call fails only where there are more cores than a set can hold.
  return sched_getaffinity(0, sizeof(cores), &cores) == 0
             ? CPU_COUNT(&cores)
             : SOFTMAX_RT_MAX_THREADS;
}

void softmaxRtSetNumThreads(int32_t threads) {
  requestedThreads = std::clamp<int32_t>(threads, 0, SOFTMAX_RT_MAX_THREADS);
}

int32_t softmaxRtGetNumThreads(void) {
  static const int32_t cores = countAllowedCores();
  int32_t requested = requestedThreads.load(std::memory_order_relaxed);
  return requested ? requested : cores;
}

static int64_t countRanges(int64_t units, int64_t cost, int64_t threads) {
  int64_t elements;
  if (__builtin_mul_overflow(units, cost, &elements))
    elements = INT64_MAX;
  if (threads == 1 || elements < 2 * kMinElementsPerRange)
    return 1;
  int64_t ranges = std::min(elements / kMinElementsPerRange, units);
  if (ranges <= threads)
    return ranges;
  return std::min(ranges / threads, kRangesPerThread) * threads;
}

/// A forked child has none of the pool's threads, so it cannot even destroy it.
[[gnu::constructor]] static void forgetPoolInChildren() {
  pthread_atfork(nullptr, nullptr, [] {
    pool = nullptr;
    poolIsBusy = false;
  });
}

/// False if another host thread has the pool.
static bool tryRunOnPool(Job &job, size_t threads) {
  if (poolIsBusy.exchange(true, std::memory_order_acquire))
    return false;
  // A null pool counts as one thread, and runs everything on the caller's.
  if (pthreadpool_get_threads_count(pool) != threads) {
    pthreadpool_destroy(pool);
    pool = pthreadpool_create(threads);
  }
  auto runRange = [](void *context, size_t range) {
    Job &job = *static_cast<Job *>(context);
    job.run(job.getStart(range), job.getStart(range + 1));
  };
  pthreadpool_parallelize_1d(pool, runRange, &job, job.ranges, /*flags=*/0);
  poolIsBusy.store(false, std::memory_order_release);
  return true;
}

void softmaxRtParallelFor(SoftmaxRtCall *call, SoftmaxRtTask task,
                          const void *closure, int64_t units, int64_t cost,
                          int64_t scratchBytes) {
  if (call->failed || units <= 0)
    return;
  int32_t threads = softmaxRtGetNumThreads();
  Job job{task, closure, units, scratchBytes,
          countRanges(units, cost, threads)};
  if (job.ranges == 1 || !tryRunOnPool(job, threads))
    job.run(0, units);
  if (job.lacksScratch)
    fail(call, SOFTMAX_OUT_OF_MEMORY,
         "out of memory: cannot allocate %" PRId64 " bytes of scratch",
         scratchBytes);
}
