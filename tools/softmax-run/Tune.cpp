#include "Tune.h"

#include "Messages.h"
#include "Timing.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

namespace {
class CallBench : public Bench {
public:
  CallBench(const HostCall &call, Device *device)
      : call(call), device(device), buffers(call.getBuffers()) {
    if (device)
      buffers = onDevice.emplace(*device, call).getBuffers();
  }

  std::string describeArguments() const override {
    return join(map_range(call.arguments,
                          [](const Tensor &argument) {
                            return argument.getLayout().type.str();
                          }),
                ", ");
  }

  Expected<const Executable *> run(Program &program) override {
    if (Error error =
            device ? onDevice->enqueue(program) : program.run(buffers))
      return error;
    return program.specialize(buffers);
  }

  Expected<std::vector<double>> time(ArrayRef<Program *> programs) override {
    Expected<Timings> timings = timePrograms(programs, call, device);
    if (!timings)
      return timings.takeError();
    return timings->seconds;
  }

private:
  const HostCall &call;
  Device *device;
  std::optional<DeviceCall> onDevice;
  std::vector<SoftmaxRtBuffer> buffers;
};
} // namespace

Expected<Tuning> runner::tuneCall(MemoryBufferRef source,
                                  const ProgramOptions &options,
                                  const HostCall &call, Device *device) {
  CallBench bench(call, device);
  return tune(source, options, bench);
}

std::string runner::describeTuning(const Tuning &tuning, StringRef path) {
  auto winners = map_range(tuning.entries, [](const TuningEntry &entry) {
    return entry.schedule.empty() ? "the compiler's own" : entry.schedule;
  });
  auto microseconds = [](int64_t nanoseconds) {
    return formatNumber(double(nanoseconds) * 1e-3, 5);
  };
  return formatv("timed {0}; kept {1} ({2} us, untuned {3} us) in {4}",
                 countOf(tuning.schedulesTimed, "schedule"),
                 join(winners, "; "),
                 microseconds(tuning.entries.front().nanoseconds),
                 microseconds(tuning.entries.front().untunedNanoseconds), path);
}
