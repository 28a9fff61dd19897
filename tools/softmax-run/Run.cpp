#include "Run.h"

#include "Check.h"
#include "Messages.h"
#include "OutputFiles.h"
#include "Report.h"

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

Error runner::finishPrinting() {
  outs().flush();
  std::error_code failure = outs().error();
  outs().clear_error();
  return about("cannot write to standard output", errorCodeToError(failure));
}

Error runner::emitStage(MemoryBufferRef source, const Options &options) {
  auto program = Program::create(source, options.program);
  if (!program)
    return program.takeError();
  std::optional<CallPlan> plan;
  std::optional<std::vector<SoftmaxRtBuffer>> arguments;
  if (!options.inputs.empty() || !options.placements.empty()) {
    if (Error error = CallPlan::create(**program, options).moveInto(plan))
      return error;
    arguments = plan->describeArguments();
  }
  auto text = (*program)->emit(*options.emit, arguments);
  if (!text)
    return text.takeError();
  outs() << *text;
  return finishPrinting();
}

namespace {
class Run {
public:
  Run(MemoryBufferRef source, const Options &options)
      : source(source), options(options) {}

  Error perform() {
    for (auto step : {&Run::createProgram, &Run::openOutputs, &Run::loadInputs,
                      &Run::runReference, &Run::execute, &Run::checkResults,
                      &Run::writeResults, &Run::benchmark, &Run::finish})
      if (Error error = (this->*step)())
        return error;
    return Error::success();
  }

private:
  Error createProgram();
  Error openOutputs();
  Error loadInputs();
  Error runReference();
  Error execute();
  Error checkResults();
  Error writeResults();
  Error benchmark();
  Error finish();

  MemoryBufferRef source;
  const Options &options;
  std::unique_ptr<Device> device;
  std::unique_ptr<Program> program;
  OutputFiles outputs;
  HostCall call;
  std::optional<Check> check;
  Statistics statistics;
  /// Both are printed last, since a failed run prints only its error.
  std::string printedResults;
  std::vector<std::string> notes;
};
} // namespace

Error Run::createProgram() {
  ProgramOptions programOptions = options.program;
  if (options.target != Target::Cpu) {
    if (Error error =
            Device::open(options.target, options.program.chip).moveInto(device))
      return error;
    programOptions.device = device->getCall()->device;
    statistics.device = device.get();
  }
  return Program::create(source, programOptions).moveInto(program);
}

Error Run::openOutputs() {
  const Signature &signature = program->getSignature();
  if (!options.outputs.empty() &&
      options.outputs.size() != signature.results.size())
    return makeError("@{0} has {1}, but got {2} --output", signature.name,
                     countOf(signature.results.size(), "result"),
                     options.outputs.size());
  for (const std::string &path : options.outputs)
    if (Error error = outputs.open(path))
      return error;
  return Error::success();
}

/// The host memory that a run needs at its peak.
static double estimateMemory(const CallPlan &plan, const Options &options) {
  // A simulated device's memory is the host's, as is that of --bench's copy.
  int copies = 1;
  if (options.target == Target::Cpu)
    copies += options.bench;
  if (options.target == Target::CudaSim)
    copies += 1 + options.bench;
  double perElement = options.check ? Check::kBytesPerResultElement : 0;
  return copies * plan.getBytes() + perElement * plan.getNumResultElements();
}

Error Run::loadInputs() {
  auto plan = CallPlan::create(*program, options);
  if (!plan)
    return plan.takeError();
  if (Error error = checkMemoryIsAvailable(estimateMemory(*plan, options)))
    return error;
  if (Error error = plan->load().moveInto(call))
    return error;
  notes = plan->getNotes();
  return Error::success();
}

Error Run::runReference() {
  if (!options.check)
    return Error::success();
  return Check::prepare(source, options, call).moveInto(check);
}

Error Run::execute() {
  std::vector<SoftmaxRtBuffer> buffers = call.getBuffers();
  if (device) {
    DeviceCall onDevice(*device, call);
    if (Error error = onDevice.enqueue(*program))
      return error;
    if (Error error = onDevice.download())
      return error;
    buffers = onDevice.getBuffers();
    statistics.counters = device->getCounters();
  } else if (Error error = program->run(buffers)) {
    return error;
  }
  statistics.program = program.get();
  return program->specialize(buffers).moveInto(statistics.executable);
}

Error Run::checkResults() {
  if (Error error = call.checkGaps())
    return error;
  if (!check)
    return Error::success();
  auto share = check->compare(call.results);
  if (!share)
    return share.takeError();
  statistics.shareOfBound = *share;
  notes.push_back(
      formatv("check passed; the worst error is {0:P0} of its bound", *share));
  return Error::success();
}

Error Run::writeResults() {
  raw_string_ostream stream(printedResults);
  if (options.outputs.empty())
    printResults(call.results, stream);
  return outputs.write(call.results);
}

Error Run::benchmark() {
  if (!options.bench)
    return Error::success();
  return timePrograms(program.get(), call, device.get())
      .moveInto(statistics.timings);
}

Error Run::finish() {
  if (options.stats) {
    statistics.printJson(outs());
  } else {
    outs() << printedResults;
    statistics.printTimings(outs());
  }
  if (Error error = finishPrinting())
    return error;
  if (Error error = outputs.commit())
    return error;
  for (const std::string &note : notes)
    errs() << "softmax-run: note: " << note << "\n";
  return Error::success();
}

Error runner::runProgram(MemoryBufferRef source, const Options &options) {
  softmaxRtSetNumThreads(options.threads);
  return Run(source, options).perform();
}
