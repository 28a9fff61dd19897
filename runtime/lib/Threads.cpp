// Spreads a kernel's rows over threads: the program's own, or the pool's.

#include "Call.h"
#include "Cores.h"
#include "Memory.h"
#include "Pool.h"
#include "TaskEnvironment.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <utility>

using namespace softmax::runtime;

/// Less work than this does not pay for handing it to another thread.
static constexpr int64_t kMinElementsPerRange = 12'000;
/// More than one, so that an idle thread can take work from a delayed one.
static constexpr int64_t kRangesPerThread = 4;

/// Each is 0 until it is set.
static std::atomic<int32_t> requestedThreads{0}, allowedCores{0};
static thread_local const SoftmaxRtExecutor *executor = nullptr;

namespace {
struct Job {
  SoftmaxRtTask task;
  const void *closure;
  int64_t units;
  int64_t scratchBytes;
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
};

/// A job in ranges, which any one of its workers would finish alone.
class SharedJob {
public:
  SharedJob(Job &job, int32_t workers, int64_t rangesEach)
      : job(job), rangesEach(rangesEach), ranges(workers * rangesEach) {
    for (int64_t range = 0; range < ranges; ++range)
      isTaken[range].store(false, std::memory_order_relaxed);
  }

  /// A worker starts with its own stretch, which its cache may hold from the
  /// operation before. Then it takes the others' from their ends.
  static void work(void *context, int32_t worker) {
    auto &self = *static_cast<SharedJob *>(context);
    int64_t first = worker * self.rangesEach;
    for (int64_t step = 0; step < self.rangesEach; ++step)
      self.runUnlessTaken(first + step);
    for (int64_t step = 1; step <= self.ranges - self.rangesEach; ++step)
      self.runUnlessTaken(first - step + (step > first ? self.ranges : 0));
  }

private:
  void runUnlessTaken(int64_t range) {
    if (!isTaken[range].load(std::memory_order_relaxed) &&
        !isTaken[range].exchange(true, std::memory_order_relaxed))
      job.run(getStart(range), getStart(range + 1));
  }

  /// Ranges differ in length by at most one unit, and so do the threads'
  /// shares.
  int64_t getStart(int64_t range) const {
    return range * (job.units / ranges) + range * (job.units % ranges) / ranges;
  }

  Job &job;
  int64_t rangesEach, ranges;
  alignas(
      64) std::atomic<bool> isTaken[kRangesPerThread * SOFTMAX_RT_MAX_THREADS];
};
} // namespace

/// A forked worker is often given cores of its own.
[[gnu::constructor]] static void recountCoresInChildren() {
  pthread_atfork(nullptr, nullptr, [] { allowedCores = 0; });
}

void softmaxRtSetNumThreads(int32_t threads) {
  requestedThreads = std::clamp<int32_t>(threads, 0, SOFTMAX_RT_MAX_THREADS);
}

int32_t softmaxRtGetNumThreads(void) {
  int32_t requested = requestedThreads.load(std::memory_order_relaxed);
  if (const SoftmaxRtExecutor *own = executor; own && own->getNumThreads)
    return std::clamp<int32_t>(own->getNumThreads(own->context), 1,
                               requested ? requested : SOFTMAX_RT_MAX_THREADS);
  if (requested)
    return requested;
  int32_t cores = allowedCores.load(std::memory_order_relaxed);
  return cores ? cores : allowedCores = countAllowedCores();
}

const SoftmaxRtExecutor *softmaxRtSetExecutor(const SoftmaxRtExecutor *next) {
  return std::exchange(executor, next);
}

static int64_t countWorthwhileRanges(int64_t units, int64_t cost) {
  int64_t elements;
  if (__builtin_mul_overflow(units, cost, &elements))
    elements = INT64_MAX;
  return std::min(elements / kMinElementsPerRange, units);
}

static void runOnThreads(Job &job, int32_t workers, int64_t rangesEach) {
  SharedJob shared(job, workers, rangesEach);
  if (!executor || !executor->parallelFor)
    return runWithHelpers(workers, SharedJob::work, &shared);
  executor->parallelFor(executor->context, workers, SharedJob::work, &shared);
  SharedJob::work(&shared, 0); // The executor may have left out every index.
}

void softmaxRtParallelFor(SoftmaxRtCall *call, SoftmaxRtTask task,
                          const void *closure, int64_t units, int64_t cost,
                          int64_t scratchBytes) {
  if (call->failed || units <= 0)
    return;
  Job job{task, closure, units, scratchBytes};
  int64_t ranges = countWorthwhileRanges(units, cost);
  int32_t workers =
      ranges < 2 ? 1 : std::min<int64_t>(ranges, softmaxRtGetNumThreads());
  if (workers == 1)
    job.run(0, units);
  else
    runOnThreads(job, workers, std::min(ranges / workers, kRangesPerThread));
  if (job.lacksScratch)
    fail(call, SOFTMAX_OUT_OF_MEMORY,
         "out of memory: cannot allocate %" PRId64 " bytes of scratch",
         scratchBytes);
}
