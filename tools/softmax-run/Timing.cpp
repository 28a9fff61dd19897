#include "Timing.h"

#include "softmax/Streams.h"

#include "llvm/ADT/ScopeExit.h"

#include <chrono>
#include <deque>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

/// Takes one measurement: the seconds that a call takes.
using Sampler = std::function<Expected<double>()>;

static double getSeconds() {
  using namespace std::chrono;
  return duration<double>(steady_clock::now().time_since_epoch()).count();
}

/// The last sampler is the copy's.
static Expected<Timings> takeTurns(ArrayRef<Sampler> samplers, int64_t bytes) {
  constexpr int kMinRounds = 5;
  constexpr int kMaxRounds = 101;
  double deadline = getSeconds() + 0.25 * double(samplers.size());
  std::vector<std::vector<double>> samples(samplers.size());
  for (int round = 0;
       round < kMinRounds || (round < kMaxRounds && getSeconds() < deadline);
       ++round)
    for (auto [sampler, taken] : zip(samplers, samples))
      if (Error error = sampler().moveInto(taken.emplace_back()))
        return error;

  Timings timings;
  for (std::vector<double> &taken : samples) {
    sort(taken);
    timings.seconds.push_back(taken[taken.size() / 2]);
  }
  timings.copySeconds = timings.seconds.back();
  timings.seconds.pop_back();
  timings.bytes = bytes;
  return timings;
}

/// A sample follows a call that warms the caches and wakes the threads, and
/// lasts long enough for the clock not to matter.
static Sampler sampleOnHost(std::function<Error()> work) {
  constexpr double kMinSeconds = 1e-3;
  return [work = std::move(work)]() -> Expected<double> {
    if (Error error = work())
      return error;
    double start = getSeconds();
    for (int64_t calls = 0, goal = 1;; goal *= 2) {
      for (; calls < goal; ++calls)
        if (Error error = work())
          return error;
      if (double elapsed = getSeconds() - start; elapsed >= kMinSeconds)
        return elapsed / double(calls);
    }
  };
}

namespace {
/// A `memcpy` on the threads that a kernel over as many elements would get.
struct HostCopy {
  static constexpr int64_t kUnitBytes = 64;

  char *to;
  const char *from;
  int64_t units;
  int64_t elementsPerUnit;

  Error operator()() const {
    auto task = [](const void *closure, int64_t first, int64_t end, void *) {
      const auto &copy = *static_cast<const HostCopy *>(closure);
      std::memcpy(copy.to + first * kUnitBytes, copy.from + first * kUnitBytes,
                  (end - first) * kUnitBytes);
    };
    SoftmaxRtCall call;
    softmaxRtInitCall(&call, nullptr, nullptr);
    softmaxRtParallelFor(&call, task, this, units, elementsPerUnit, 0);
    return Error::success();
  }
};
} // namespace

static Expected<Timings> timeOnHost(ArrayRef<Program *> programs,
                                    const HostCall &call, int64_t bytes) {
  std::vector<SoftmaxRtBuffer> buffers = call.getBuffers();
  std::vector<Sampler> samplers;
  for (Program *program : programs)
    samplers.push_back(
        sampleOnHost([program, &buffers] { return program->run(buffers); }));

  int64_t units = divideCeil(bytes, 2 * HostCopy::kUnitBytes);
  int64_t half = units * HostCopy::kUnitBytes;
  int64_t elements = 0;
  for (const Tensor &tensor : call.getTensors())
    elements = std::max(elements, tensor.getNumElements());
  auto memory = GuardedMemory::create(2 * half, GuardedMemory::Fit::Front);
  if (!memory)
    return memory.takeError();
  char *from = (*memory)->data();
  // Pages that were never written are all one page of zeros.
  std::memset(from, 1, half);
  samplers.push_back(sampleOnHost(
      HostCopy{from + half, from, units, units ? elements / units + 1 : 0}));
  return takeTurns(samplers, bytes);
}

/// How many sets of buffers to go through so that L2 has forgotten the first.
static int64_t countBufferSets(const Device &device, int64_t bytes) {
  constexpr int64_t kMaxSets = 2048;
  if (device.isSimulated() || bytes == 0)
    return 1;
  return std::min(int64_t(3) * device.getInfo().l2Bytes / bytes + 1, kMaxSets);
}

/// A graph of many launches keeps the host's time out of the measurement.
static Expected<Timings> timeOnDevice(ArrayRef<Program *> programs,
                                      const HostCall &host, Device &device,
                                      int64_t bytes) {
  SoftmaxRtCall *call = device.getCall();
  int64_t sets = countBufferSets(device, bytes);
  int64_t launches = device.isSimulated() ? 2 : alignTo(10, sets);
  std::deque<DeviceCall> copies;
  for (int64_t set = 0; set < sets; ++set)
    copies.emplace_back(device, host);
  int64_t half = alignTo(bytes / 2, 256);
  auto *memory = static_cast<char *>(softmaxRtAllocate(call, 2 * half * sets));

  std::vector<SoftmaxRtGraph *> graphs;
  SoftmaxRtWorkspace workspace{};
  scope_exit release([&] {
    softmaxRtSetWorkspace(nullptr);
    for (SoftmaxRtGraph *graph : graphs)
      softmaxRtDestroyGraph(call, graph);
    softmaxRtFree(call, workspace.memory);
    softmaxRtFree(call, memory);
  });
  // A first call tells the workspace that keeps allocation out of its graph.
  softmaxRtSetWorkspace(&workspace);
  for (Program *program : programs)
    if (Error error = copies.front().enqueue(*program))
      return error;
  workspace.memory = softmaxRtAllocate(call, workspace.needed);
  workspace.bytes = workspace.needed;

  std::vector<Sampler> samplers;
  auto record = [&](function_ref<Error(int64_t set)> enqueue) -> Error {
    if (Error error = device.getStatus())
      return error;
    softmaxRtBeginCapture(call);
    Error error = Error::success();
    for (int64_t launch = 0; !error && launch < launches; ++launch)
      error = enqueue(launch % sets);
    SoftmaxRtGraph *graph = graphs.emplace_back(softmaxRtEndCapture(call));
    samplers.emplace_back([&, graph]() -> Expected<double> {
      double seconds = softmaxRtTimeGraph(call, graph);
      if (Error error = device.getStatus())
        return error;
      return seconds / double(launches);
    });
    return error;
  };

  for (Program *program : programs)
    if (Error error =
            record([&](int64_t set) { return copies[set].enqueue(*program); }))
      return error;
  if (Error error = record([&](int64_t set) {
        char *from = memory + 2 * half * set;
        softmaxRtCopyOnDevice(call, from + half, from, half);
        return Error::success();
      }))
    return error;
  return takeTurns(samplers, bytes);
}

Expected<Timings> runner::timePrograms(ArrayRef<Program *> programs,
                                       const HostCall &call, Device *device) {
  int64_t bytes = 0;
  for (const Tensor &tensor : call.getTensors())
    if (tensor.getLayout().type.isTensor)
      bytes += tensor.getNumElements() * tensor.getLayout().getElementBytes();
  return device ? timeOnDevice(programs, call, *device, bytes)
                : timeOnHost(programs, call, bytes);
}
