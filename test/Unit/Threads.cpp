// The runtime's CPU side.

#include "softmax/Runtime.h"

#include <gmock/gmock.h>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <cfloat>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <thread>

using testing::Each;
using testing::HasSubstr;

using Body = std::function<void(int64_t first, int64_t end, void *scratch)>;

/// Enough work in a unit for it to be worth a thread.
static constexpr int64_t kHeavy = 1 << 20;

static SoftmaxRtCall parallelFor(int64_t units, int64_t cost, const Body &body,
                                 int64_t scratchBytes = 0) {
  auto task = [](const void *closure, int64_t first, int64_t end,
                 void *scratch) {
    (*static_cast<const Body *>(closure))(first, end, scratch);
  };
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, nullptr, nullptr);
  softmaxRtParallelFor(&call, task, &body, units, cost, scratchBytes);
  return call;
}

static std::vector<int> countVisits(int64_t units, int64_t cost) {
  std::vector<int> visits(units);
  parallelFor(units, cost, [&](int64_t first, int64_t end, void *) {
    for (int64_t unit = first; unit < end; ++unit)
      ++visits[unit];
  });
  return visits;
}

/// Each range waits for the other, which one thread alone never satisfies.
static bool runsTwoAtOnce(const Body &body = [](int64_t, int64_t, void *) {}) {
  auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  softmaxRtSetNumThreads(2);
  parallelFor(
      2, kHeavy,
      [&](int64_t first, int64_t end, void *scratch) {
        body(first, end, scratch);
        ++arrived;
        while (arrived < 2 && std::chrono::steady_clock::now() < deadline)
          std::this_thread::yield();
        met += arrived == 2;
      },
      /*scratchBytes=*/100);
  return met == 2;
}

TEST(Threads, VisitEachUnitOnce) {
  for (int threads : {1, 2, 5}) {
    softmaxRtSetNumThreads(threads);
    for (int64_t units : {0, 1, 2, 7, 1009})
      for (int64_t cost : {int64_t(0), int64_t(70), kHeavy, INT64_MAX})
        EXPECT_THAT(countVisits(units, cost), Each(1));
  }
}

TEST(Threads, TwoStartOnEqualHalves) {
  softmaxRtSetNumThreads(2);
  for (int64_t units : {10, 14, 20, 1002}) {
    std::vector<int> startsRange(units);
    parallelFor(units, 7500, [&](int64_t first, int64_t, void *) {
      startsRange[first] = 1;
    });
    EXPECT_EQ(startsRange[units / 2], 1) << units;
  }
}

TEST(Threads, SmallWorkIsOneRangeOnTheCaller) {
  softmaxRtSetNumThreads(4);
  std::thread::id caller = std::this_thread::get_id();
  int64_t length = 0;
  parallelFor(100, 100, [&](int64_t first, int64_t end, void *) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    length = end - first;
  });
  EXPECT_EQ(length, 100);
}

TEST(Threads, EachHasItsOwnAlignedScratch) {
  uintptr_t addresses[2] = {};
  ASSERT_TRUE(runsTwoAtOnce([&](int64_t first, int64_t, void *scratch) {
    addresses[first] = reinterpret_cast<uintptr_t>(scratch);
  }));
  EXPECT_NE(addresses[0], addresses[1]);
  EXPECT_EQ((addresses[0] | addresses[1]) % 64, 0U);
}

TEST(Threads, LackOfScratchFailsOnlyThatCall) {
  softmaxRtSetNumThreads(2);
  SoftmaxRtCall call = parallelFor(
      8, kHeavy, [](int64_t, int64_t, void *) { ADD_FAILURE(); },
      int64_t(1) << 60);
  EXPECT_THAT(call.error, HasSubstr("out of memory"));
  EXPECT_TRUE(runsTwoAtOnce());
}

static float halveSmallest() {
  volatile float smallest = FLT_MIN;
  volatile float half = smallest / 2;
  return half;
}

TEST(Threads, FlushSubnormalResultsOnlyInTasks) {
  float inTasks[2] = {1, 1};
  ASSERT_TRUE(runsTwoAtOnce([&](int64_t first, int64_t, void *) {
    inTasks[first] = halveSmallest();
  }));
  EXPECT_THAT(inTasks, Each(0.0F));
  EXPECT_GT(halveSmallest(), 0);
}

TEST(Threads, HostThreadDoesNotWaitForThePool) {
  ASSERT_TRUE(runsTwoAtOnce([](int64_t, int64_t, void *) {
    std::thread([] { EXPECT_THAT(countVisits(64, kHeavy), Each(1)); }).join();
  }));
}

/// A child that hangs is ended, and fails.
static bool holdsInChild(const std::function<bool()> &condition) {
  pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(condition() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Threads, ForkedChildGetsThreadsOfItsOwn) {
  ASSERT_TRUE(runsTwoAtOnce());
  EXPECT_TRUE(holdsInChild([] { return runsTwoAtOnce(); }));
}

TEST(Threads, CallDoesNotWaitForAHelperThatCannotRun) {
  EXPECT_TRUE(holdsInChild([] {
    static std::atomic<bool> isStopped;
    pthread_t caller = pthread_self(), helper = caller;
    runsTwoAtOnce([&](int64_t, int64_t, void *) {
      if (!pthread_equal(pthread_self(), caller))
        helper = pthread_self();
    });
    // Stopped on its way to sleep, the helper could hold one of the pool's
    // locks.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    std::signal(SIGUSR1, [](int) {
      isStopped = true;
      pause();
    });
    pthread_kill(helper, SIGUSR1);
    while (!isStopped)
      std::this_thread::yield();
    // More calls than the pool's queue has room for.
    for (int turn = 0; turn < 3000; ++turn)
      if (countVisits(8, kHeavy) != std::vector(8, 1))
        return false;
    return true;
  }));
}

TEST(Threads, CallSurvivesWhereNoThreadCanStart) {
  EXPECT_TRUE(holdsInChild([] {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, size_t(1) << 60);
    pthread_setattr_default_np(&impossible);
    for (int threads : {2, 4}) {
      softmaxRtSetNumThreads(threads);
      if (countVisits(64, kHeavy) != std::vector(64, 1))
        return false;
    }
    return true;
  }));
}

/// Helpers are asleep, awake and in between, and the pool grows on the way.
TEST(Threads, EveryThreadJoinsEachCallThatLasts) {
  for (int turn = 0; turn < 300; ++turn) {
    int threads = 2 + turn % 6;
    softmaxRtSetNumThreads(threads);
    auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    std::mutex mutex;
    std::condition_variable changed;
    int arrived = 0, met = 0;
    parallelFor(threads, kHeavy, [&](int64_t, int64_t, void *) {
      std::unique_lock lock(mutex);
      ++arrived;
      changed.notify_all();
      met += changed.wait_until(lock, deadline,
                                [&] { return arrived == threads; });
    });
    ASSERT_EQ(met, threads);
    std::this_thread::sleep_for(std::chrono::microseconds(5 * turn));
  }
}

namespace {
/// Runs the first `served` indices one after the other, on a thread of its own.
struct Executor : testing::Test {
  Executor() {
    softmaxRtSetNumThreads(0);
    EXPECT_EQ(softmaxRtSetExecutor(&own), nullptr);
  }
  ~Executor() override { EXPECT_EQ(softmaxRtSetExecutor(nullptr), &own); }

  static void run(void *context, int32_t count, SoftmaxRtBody body, void *job) {
    auto &self = *static_cast<Executor *>(context);
    self.asked = count;
    std::thread([&] {
      std::fesetround(FE_UPWARD);
      for (int32_t index = 0; index < std::min(count, self.served); ++index)
        body(job, count - 1 - index);
      EXPECT_EQ(std::fegetround(), FE_UPWARD);
      EXPECT_GT(halveSmallest(), 0);
    }).join();
  }

  int32_t threads = 5, served = INT32_MAX, asked = 0;
  SoftmaxRtExecutor own = {
      [](void *self) { return static_cast<Executor *>(self)->threads; }, run,
      this};
};
} // namespace

TEST_F(Executor, RunsTheTasksInTheirOwnMode) {
  std::thread::id caller = std::this_thread::get_id();
  parallelFor(64, kHeavy, [&](int64_t, int64_t, void *) {
    EXPECT_NE(std::this_thread::get_id(), caller);
    EXPECT_EQ(halveSmallest(), 0);
  });
  EXPECT_EQ(asked, 5);
}

TEST_F(Executor, MayLeaveOutIndices) {
  for (int32_t count : {0, 1, 3, 5}) {
    served = count;
    for (int64_t units : {2, 7, 1009})
      EXPECT_THAT(countVisits(units, kHeavy), Each(1));
  }
}

TEST_F(Executor, GivesTheCountUpToTheLimit) {
  for (auto [count, limit, expected] : {std::array{7, 0, 7},
                                        {7, 3, 3},
                                        {3, 7, 3},
                                        {5000, 0, 1024},
                                        {-1, 0, 1}}) {
    threads = count;
    asked = 1;
    softmaxRtSetNumThreads(limit);
    EXPECT_EQ(softmaxRtGetNumThreads(), expected);
    EXPECT_THAT(countVisits(9000, kHeavy), Each(1));
    EXPECT_EQ(asked, expected);
  }
}

TEST_F(Executor, ServesOnlyItsThread) {
  softmaxRtSetNumThreads(2);
  std::thread([] { countVisits(64, kHeavy); }).join();
  EXPECT_EQ(asked, 0);
}

TEST_F(Executor, BorrowsWhatItLacks) {
  own.parallelFor = nullptr;
  EXPECT_TRUE(runsTwoAtOnce());
  own = {nullptr, run, this};
  softmaxRtSetNumThreads(6);
  countVisits(64, kHeavy);
  EXPECT_EQ(asked, 6);
}

TEST(Call, KeepsItsFirstFailureAndThenDoesNothing) {
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, nullptr, nullptr);
  softmaxRtFail(&call, "{1} is not {0}: %s {2} {", -3, 7);
  softmaxRtFail(&call, "later", 0, 0);
  EXPECT_STREQ(call.error, "7 is not -3: %s {2} {");
  EXPECT_EQ(softmaxRtAllocate(&call, 8), nullptr);
  softmaxRtParallelFor(
      &call, [](const void *, int64_t, int64_t, void *) { ADD_FAILURE(); },
      nullptr, 1, 1, 0);
}

TEST(Call, FailsWithoutMemory) {
  for (int64_t bytes : {int64_t(-8), int64_t(1) << 60}) {
    SoftmaxRtCall call;
    softmaxRtInitCall(&call, nullptr, nullptr);
    EXPECT_EQ(softmaxRtAllocate(&call, bytes), nullptr);
    EXPECT_THAT(call.error, HasSubstr("cannot allocate"));
  }
}
