// A call offers seats, and helpers from Eigen's non-blocking pool take them. No
// helper is tied to a call before it has a seat, so one that starts late serves
// the next call, or none.

#include "Pool.h"

// A program that links this archive may hold another version of Eigen.
#define Eigen SoftmaxEigen
#define EIGEN_MPL2_ONLY
#define EIGEN_NO_DEBUG
#include <unsupported/Eigen/CXX11/ThreadPool>

#include <pthread.h>

#include <chrono>
#include <optional>

/// Waits for a condition without sleeping, for waking a thread takes tens of
/// microseconds. Gives up after a millisecond.
template <typename Condition>
static bool spinUntil(Condition condition) {
  using namespace std::chrono;
  constexpr milliseconds kPatience(1);
  constexpr microseconds kBetweenYields(10);
  auto start = steady_clock::now(), lastYield = start;
  while (!condition()) {
    auto now = steady_clock::now();
    if (now - start > kPatience)
      return false;
    if (now - lastYield > kBetweenYields) {
      std::this_thread::yield(); // Any other thread has more use for the core.
      lastYield = steady_clock::now();
    }
  }
  return true;
}

namespace {
/// Unlike `std::thread`, it survives the system's refusal of a thread.
struct Environment : Eigen::StlThreadEnvironment {
  class EnvThread {
  public:
    explicit EnvThread(std::function<void()> loop) : loop(std::move(loop)) {}
    ~EnvThread() { pthread_join(thread, nullptr); }

    bool start() {
      auto run = [](void *self) -> void * {
        static_cast<EnvThread *>(self)->loop();
        return nullptr;
      };
      return pthread_create(&thread, nullptr, run, this) == 0;
    }

  private:
    std::function<void()> loop;
    pthread_t thread;
  };

  // NOLINTNEXTLINE(readability-identifier-naming)
  EnvThread *CreateThread(std::function<void()> loop) {
    auto *thread = new EnvThread(std::move(loop));
    *lacksThreads |= !thread->start();
    return thread;
  }

  bool *lacksThreads;
};

class Pool {
public:
  void run(int32_t count, SoftmaxRtBody body, void *job);

private:
  void grow(int32_t helpers);
  void recruit();
  void help();
  int32_t awaitSeat();
  void awaitHelpers(int32_t seated);

  std::optional<Eigen::ThreadPoolTempl<Environment>> threads;
  bool lacksThreads = false;

  SoftmaxRtBody body = nullptr;
  void *job = nullptr;
  /// The free seats have the indices from 1 up to this.
  std::atomic<int32_t> seats{0};
  /// Helpers that are scheduled or running, and have no seat.
  std::atomic<int32_t> idle{0};
  std::atomic<int32_t> finished{0};

  std::atomic<bool> callerSleeps{false};
  std::mutex mutex;
  std::condition_variable wakeCaller;
};
} // namespace

void Pool::run(int32_t count, SoftmaxRtBody body, void *job) {
  grow(count - 1);
  this->body = body;
  this->job = job;
  finished.store(0, std::memory_order_relaxed);
  seats = count - 1;
  recruit();
  body(job, 0);
  awaitHelpers(count - 1 - seats.exchange(0));
}

void Pool::grow(int32_t helpers) {
  // Eigen cannot stop a pool of which a thread never started.
  if (threads && (threads->NumThreads() >= helpers || lacksThreads))
    return;
  threads.emplace(std::max(helpers, softmaxRtGetNumThreads() - 1),
                  /*allow_spinning=*/false, Environment{{}, &lacksThreads});
}

/// Each helper wakes two more, since a wake costs a system call.
void Pool::recruit() {
  for (int woken = 0; woken < 2 && idle < seats; ++woken) {
    ++idle;
    threads->Schedule([this] { help(); });
  }
}

void Pool::help() {
  while (int32_t seat = awaitSeat()) {
    recruit();
    body(job, seat);
    ++idle;
    ++finished;
    if (callerSleeps) {
      std::scoped_lock lock(mutex);
      wakeCaller.notify_one();
    }
  }
}

/// Gives 0 if none comes soon. Either way the helper is no longer idle.
int32_t Pool::awaitSeat() {
  while (true) {
    bool isLate = !spinUntil([&] { return seats != 0; });
    // In this order, a call that has counted on this helper is seen below.
    --idle;
    int32_t seat = seats;
    while (seat != 0 && !seats.compare_exchange_weak(seat, seat - 1)) {
    }
    if (seat != 0 || isLate)
      return seat;
    ++idle;
  }
}

void Pool::awaitHelpers(int32_t seated) {
  auto haveFinished = [&] { return finished == seated; };
  if (spinUntil(haveFinished))
    return;
  // A helper that has lost its core can now have this one.
  std::unique_lock lock(mutex);
  callerSleeps = true;
  wakeCaller.wait(lock, haveFinished);
  callerSleeps = false;
}

/// `pool` belongs to whoever set `poolIsBusy`. Nobody waits for it, so this is
/// not a mutex, which a forked child could not reset either.
static std::atomic<bool> poolIsBusy{false};
static Pool *pool = nullptr;

/// A forked child has none of the pool's threads, so it cannot even destroy it.
[[gnu::constructor]] static void forgetPoolInChildren() {
  pthread_atfork(nullptr, nullptr, [] {
    pool = nullptr;
    poolIsBusy = false;
  });
}

void softmax::runtime::runWithHelpers(int32_t count, SoftmaxRtBody body,
                                      void *job) {
  if (poolIsBusy.exchange(true, std::memory_order_acquire))
    return body(job, 0);
  if (!pool)
    pool = new Pool;
  pool->run(count, body, job);
  poolIsBusy.store(false, std::memory_order_release);
}
