#include "softmax/Driver/Derivation.h"

#include "softmax/Driver/Lowered.h"
#include "softmax/Driver/Source.h"
#include "softmax/Pipelines/Registration.h"
#include "softmax/Reference/Reference.h"

using namespace mlir;
using namespace mlir::softmax;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

Derivation::Derivation() : context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

/// A device of a chip that LLVM does not know runs the PTX of an older one.
static Expected<Machine> describeDevice(const SoftmaxRtDeviceInfo &device,
                                        StringRef chip) {
  Expected<Machine> machine = Machine::get(
      "cuda",
      chip.empty() ? Machine::getNewestChipUpTo(device.chip) : chip.str());
  if (!machine)
    return machine;
  if (machine->chip > device.chip)
    return createStringError("%s is an sm_%d, which cannot run code for %s",
                             device.name, device.chip,
                             machine->processor.c_str());
  machine->cores = device.multiprocessors;
  machine->sharedMemoryBytes = device.sharedBytes;
  machine->largestCluster =
      std::min<int64_t>(machine->largestCluster,
                        llvm::bit_floor<uint32_t>(device.largestCluster));
  return machine;
}

Error Derivation::readOptions(const ProgramOptions &options) {
  bool isGpu = options.target == "cuda";
  if (Error error =
          (options.device && isGpu
               ? describeDevice(*softmaxRtGetDeviceInfo(options.device),
                                options.chip)
               : Machine::get(options.target,
                              isGpu ? options.chip : options.cpu))
              .moveInto(machine))
    return error;
  if (Error error = Machine::get("cpu", options.cpu).moveInto(host))
    return error;
  if (Error error = parseForm(options.form).moveInto(pipeline.form))
    return error;
  if (options.blockSize < 0 || options.blockSize > 1 << 30)
    return createStringError("the block size must be from 1 to 2^30");
  if (options.blockSize != 0 && !pipeline.prefersBlocks() &&
      pipeline.form != Form::AsWritten)
    return createStringError("the " + options.form +
                             " form has no blocks, so it takes no block size");
  pipeline.target = options.target;
  pipeline.processor = isGpu ? machine.processor : options.cpu;
  pipeline.blockSize = options.blockSize;
  pipeline.anyAlignment = true;
  pipeline.scheduleFields = options.schedule;
  pipeline.batchInvariant = preferences.batchInvariant = options.batchInvariant;
  preferences.blocked = pipeline.prefersBlocks();
  return PinnedFields::parse(options.schedule).moveInto(preferences.pinned);
}

LogicalResult Derivation::runStages(ModuleOp module, Stage first, Stage last) {
  PassManager passes(&context);
  addStages(passes, pipeline, first, last);
  return passes.run(module);
}

/// Starts again from the source. Only the sizes come from the compiled
/// function, so that a call which that refuses never reaches the reference.
LogicalResult Derivation::makeIntoReference() {
  Operation *terminator = getEntry(*derived).front().getTerminator();
  SmallVector<Value> twice;
  for (Value result : terminator->getOperands())
    twice.append(2, result);
  terminator->setOperands(twice);
  sizes = SizeProgram::create(getEntry(*derived));

  isReference = true;
  derived = parsed->clone();
  bool drifts = pipeline.form == Form::Online;
  if (pipeline.form == Form::AsWritten && pipeline.blockSize == 0)
    parsed->walk([&](OnlineOp op) { drifts |= !op.getBlock(); });
  PassManager passes(&context);
  addStagesBeforeReference(passes);
  if (!sizes || failed(passes.run(*derived)))
    return failure();
  return makeReference(getEntry(*derived), drifts);
}

LogicalResult Derivation::parse(llvm::MemoryBufferRef source, StringRef entry) {
  if (!(parsed = parseModule(source, &context)))
    return failure();
  if (isLowered(*parsed)) {
    lowered = std::move(parsed);
    if (!(parsed = parseKeptSource(*lowered)))
      return failure();
  }
  if (failed(selectEntry(*parsed, entry, source.getBufferIdentifier())))
    return failure();
  return readSignature(getEntry(*parsed));
}

Error Derivation::load(llvm::MemoryBufferRef source,
                       const ProgramOptions &options, bool asReference) {
  if (Error error = readOptions(options))
    return error;
  FirstError diagnostics(&context, &messages);
  if (failed(parse(source, options.entry)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  if (asReference)
    lowered = nullptr;
  derived = parsed->clone();
  if ((lowered && failed(matchSource(*lowered, getEntry(*parsed), machine))) ||
      failed(runStages(*derived, Stage::Import, Stage::Block)) ||
      failed(verifyTensorOps(getEntry(*derived))) ||
      (asReference && failed(makeIntoReference())))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);

  func::FuncOp entry = getEntry(*derived);
  FailureOr<Signature> read = readSignature(entry);
  if (!asReference)
    sizes = SizeProgram::create(entry);
  if (failed(read) || !sizes)
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  signature = std::move(*read);
  return Error::success();
}
