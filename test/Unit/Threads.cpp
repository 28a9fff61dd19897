// The runtime's CPU side.

#include "softmax/Runtime.h"

#include <gmock/gmock.h>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfloat>
#include <chrono>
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

TEST(Threads, FlushSubnormalResultsOnlyInTasks) {
  auto halve = [] {
    volatile float smallest = FLT_MIN;
    volatile float half = smallest / 2;
    return half;
  };
  float inTasks[2] = {1, 1};
  ASSERT_TRUE(runsTwoAtOnce(
      [&](int64_t first, int64_t, void *) { inTasks[first] = halve(); }));
  EXPECT_THAT(inTasks, Each(0.0F));
  EXPECT_GT(halve(), 0);
}

TEST(Threads, HostThreadDoesNotWaitForThePool) {
  ASSERT_TRUE(runsTwoAtOnce([](int64_t, int64_t, void *) {
    std::thread([] { EXPECT_THAT(countVisits(64, kHeavy), Each(1)); }).join();
  }));
}

TEST(Threads, ForkedChildGetsThreadsOfItsOwn) {
  ASSERT_TRUE(runsTwoAtOnce());
  pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(runsTwoAtOnce() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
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
