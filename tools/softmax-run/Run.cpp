#include "Run.h"

#include "Check.h"
#include "GuardedScratch.h"
#include "Messages.h"
#include "OutputFiles.h"
#include "Report.h"
#include "Tune.h"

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
    for (auto step :
         {&Run::createProgram, &Run::prepareTuning, &Run::openOutputs,
          &Run::loadInputs, &Run::prepareCheck, &Run::tune, &Run::execute,
          &Run::checkResults, &Run::writeResults, &Run::benchmark,
          &Run::keepTuning, &Run::finish})
      if (Error error = (this->*step)())
        return error;
    return Error::success();
  }

private:
  Error createProgram();
  Error prepareTuning();
  Error openOutputs();
  Error loadInputs();
  Error prepareCheck();
  Error tune();
  Error execute();
  Error checkResults();
  Error writeResults();
  Error benchmark();
  Error keepTuning();
  Error finish();

  MemoryBufferRef source;
  const Options &options;
  ProgramOptions programOptions = options.program;
  std::unique_ptr<Device> device;
  std::unique_ptr<Program> program;
  OutputFiles outputs;
  HostCall call;
  std::optional<Check> check;
  std::string tuningFile;
  Tuning tuning;
  Statistics statistics;
  /// Both are printed last, since a failed run prints only its error.
  std::string printedResults;
  std::vector<std::string> notes;
};
} // namespace

Error Run::createProgram() {
  if (options.target != Target::Cpu) {
    if (Error error =
            Device::open(options.target, options.program.chip).moveInto(device))
      return error;
    programOptions.device = device->getCall()->device;
    statistics.device = device.get();
  }
  if (Error error = Program::create(source, programOptions).moveInto(program))
    return error;
  errs() << program->getMessages().warnings;
  if (options.remarks)
    errs() << program->getMessages().remarks;
  return Error::success();
}

/// A file that cannot take the result is refused before any time is spent.
Error Run::prepareTuning() {
  if (!options.tune) {
    if (!program->getTuningProblem().empty())
      notes.push_back("running untuned: " + program->getTuningProblem().str());
    return Error::success();
  }
  tuningFile = findTuningFile(options.program.tuningFile);
  if (tuningFile.empty())
    return makeError("--tune has no file to keep its result in; name one with "
                     "--tuning-file");
  return readTuningFile(tuningFile).takeError();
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
    copies += options.bench || options.tune;
  if (options.target == Target::CudaSim)
    copies += options.tune ? 3 : 1 + options.bench;
  return copies * plan.getBytes() +
         (options.check ? Check::estimateBytes(plan, options) : 0);
}

Error Run::loadInputs() {
  auto plan = CallPlan::create(*program, options);
  if (!plan)
    return plan.takeError();
  if (Error error = checkMemoryIsAvailable(estimateMemory(*plan, options)))
    return error;
  if (Error error = plan->load().moveInto(call))
    return error;
  append_range(notes, plan->getNotes());
  return Error::success();
}

Error Run::prepareCheck() {
  if (!options.check)
    return Error::success();
  return Check::prepare(source, options, call).moveInto(check);
}

Error Run::tune() {
  if (!options.tune)
    return Error::success();
  if (any_of(call.arguments, [&](const Tensor &argument) {
        return call.isOverwritten(argument);
      }))
    return makeError("--tune repeats the call, so no result may lie over an "
                     "argument; what it finds serves calls in place too");
  if (Error error =
          tuneCall(source, programOptions, call, device.get()).moveInto(tuning))
    return error;
  program = std::move(tuning.program);
  // The check must see only what the winner writes.
  for (const Tensor &result : call.results)
    std::memset(result.getMemory().data(), int(Tensor::Fill::Result),
                result.getLayout().getBytes());
  return Error::success();
}

Error Run::keepTuning() {
  if (!options.tune)
    return Error::success();
  notes.push_back(describeTuning(tuning, tuningFile));
  return updateTuningFile(tuningFile, tuning.entries);
}

Error Run::execute() {
  std::vector<SoftmaxRtBuffer> buffers = call.getBuffers();
  if (device) {
    std::optional<SimulatorCounters> before = device->getCounters();
    DeviceCall onDevice(*device, call);
    if (Error error = onDevice.enqueue(*program))
      return error;
    if (Error error = onDevice.download())
      return error;
    buffers = onDevice.getBuffers();
    if (before)
      statistics.counters = *device->getCounters() - *before;
  } else {
    bool isAtFront = any_of(options.placements, [](const Placement &placement) {
      return placement.group == Placement::Group::Scratch;
    });
    if (Error error = runWithGuardedScratch(
            isAtFront ? GuardedMemory::Fit::Front : GuardedMemory::Fit::Aligned,
            [&] { return program->run(buffers); }))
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
  auto share = check->run();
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

  return Run(source, options).perform();
}
