#include "Compiler.h"

#include "ObjectCache.h"
#include "softmax/Conversion/CodeGen.h"
#include "softmax/Driver/Lowered.h"
#include "softmax/Driver/Source.h"
#include "softmax/Jit/TuningFile.h"
#include "softmax/Reference/Reference.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace mlir;
using namespace mlir::softmax;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;
using Clock = std::chrono::steady_clock;

/// Asks `emit` for the locations too, which may point into another language.
static constexpr StringLiteral kKeepLocationsAttribute =
    "softmax.keep_locations";

static double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start)
      .count();
}

void Compiler::readTuning(const ProgramOptions &options) {
  std::string path = findTuningFile(options.tuningFile);
  if (options.trial)
    tuned = *options.trial;
  else if (!path.empty() && !preferences.batchInvariant &&
           preferences.pinned.empty())
    tuningProblem = toString(readTuningFile(path).moveInto(tuned));
}

Error Compiler::load(llvm::MemoryBufferRef source,
                     const ProgramOptions &options, bool asReference) {
  Clock::time_point start = Clock::now();
  if (Error error = Derivation::load(source, options, asReference))
    return error;
  readTuning(options);
  cacheDirectory = CacheEntry::findDirectory(options.cacheDir);
  specializer.emplace(
      getEntry(*derived), signature, preferences,
      options.device ? softmaxRtGetDeviceInfo(options.device)->name : "");
  derivationMilliseconds = millisecondsSince(start);
  return Error::success();
}

Expected<std::vector<SoftmaxRtBuffer>>
Compiler::inferResults(ArrayRef<SoftmaxRtBuffer> arguments) {
  if (Error error = checkArguments(signature, arguments))
    return error;
  FirstError diagnostics(&context);
  FailureOr<SizeProgram::Outcome> outcome = sizes->run(arguments);
  if (failed(outcome))
    return diagnostics.take(SOFTMAX_INVALID_ARGUMENT);
  std::vector<SoftmaxRtBuffer> results(outcome->results.size());
  for (auto [buffer, shape] : llvm::zip(results, outcome->results)) {
    llvm::copy(shape, buffer.sizes);
    llvm::copy(Layout::dense(shape).strides, buffer.strides);
  }
  return results;
}

Expected<Variant> Compiler::chooseVariant(ArrayRef<SoftmaxRtBuffer> buffers,
                                          ArrayRef<int> aliases,
                                          bool mayBeTuned) {
  ArrayRef<SoftmaxRtBuffer> arguments = buffers.drop_back(aliases.size());
  if (Error error = checkArguments(signature, arguments))
    return error;
  FirstError diagnostics(&context);
  FailureOr<SizeProgram::Outcome> outcome = sizes->run(arguments);
  if (failed(outcome))
    return diagnostics.take(SOFTMAX_INVALID_ARGUMENT);
  for (auto [number, shape] : llvm::enumerate(outcome->results))
    if (Error error =
            checkResult(number, buffers[arguments.size() + number], shape))
      return error;
  if (lowered) {
    if (Error error =
            checkLayouts(getEntry(*parsed), signature, buffers, aliases))
      return error;
    return Variant();
  }

  if (!machine.isGpu())
    machine.cores = softmaxRtGetNumThreads();
  const TunedSchedules none;
  FailureOr<Variant> variant = specializer->choose(
      buffers, aliases, *outcome, machine, mayBeTuned ? tuned : none);
  if (failed(variant))
    return diagnostics.take(SOFTMAX_INVALID_ARGUMENT);
  return *variant;
}

/// All that the later stages read, given a module that has its variant.
std::string Compiler::describeForCache(ModuleOp module) const {
  std::string key = llvm::formatv(
      "{0} {1} {2} {3} [{4}] {5} {6} {7} {8} {9} {10}\n", pipeline.target,
      pipeline.processor, int(pipeline.form), pipeline.batchInvariant,
      pipeline.scheduleFields, host.triple, host.processor, host.features,
      host.cores, host.privateCacheBytes, host.sharedCacheBytes);
  llvm::raw_string_ostream stream(key);
  module.print(stream, OpPrintingFlags().printGenericOpForm());
  return key;
}

Expected<std::string> Compiler::makeObject(const Variant &variant,
                                           bool &isCached) {
  FirstError diagnostics(&context);
  OwningOpRef<ModuleOp> module = (lowered ? lowered : derived)->clone();
  if (!lowered)
    variant.applyTo(getEntry(*module));
  std::optional<CacheEntry> cached;
  if (!cacheDirectory.empty()) {
    cached.emplace(cacheDirectory, describeForCache(*module));
    std::optional<std::string> object = cached->load();
    if ((isCached = object.has_value()))
      return *object;
  }

  Stage next = lowered ? findNextStage(*module) : Stage::Schedule;
  if (failed(isReference ? lowerReferenceToLoops(getEntry(*module))
                         : runStages(*module, next, Stage::Target)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  SymbolTable::setSymbolName(module->lookupSymbol(signature.name),
                             kEntrySymbol);
  if (failed(runStages(*module, std::max(next, Stage::LLVMDialect),
                       Stage::LLVMDialect)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  Expected<std::string> object =
      generateCode(*module, host, CodeFormat::Object);
  if (object && cached)
    cached->store(*object);
  return object;
}

Expected<const Executable *> Compiler::getExecutable(const Variant &variant) {
  std::list<Executable> &known =
      executables[{variant.buffers, variant.schedules}];
  for (const Executable &executable : known)
    if (llvm::equal(executable.kernels, variant.kernels,
                    [](const KernelSummary &left, const KernelSummary &right) {
                      return left.key == right.key &&
                             left.isTuned == right.isTuned;
                    }))
      return &executable;

  Executable made = known.empty() ? Executable() : known.front();
  made.kernels = variant.kernels;
  if (known.empty()) {
    Clock::time_point start = Clock::now();
    if (!cantFail(Machine::get("cpu", "")).canRun(host))
      return createStringError("this machine cannot run code for the CPU '" +
                               host.processor + "'");
    Expected<std::string> object = makeObject(variant, made.isCached);
    if (!object)
      return object.takeError();
    if (Error error = linker.load(*object, kEntrySymbol).moveInto(made.entry))
      return error;
    made.compileMilliseconds =
        derivationMilliseconds + millisecondsSince(start);
    ++compilations;
  }
  return &known.emplace_back(std::move(made));
}

Expected<const Executable *>
Compiler::compile(ArrayRef<SoftmaxRtBuffer> buffers, ArrayRef<int> aliases) {
  for (bool mayBeTuned = true;; mayBeTuned = false) {
    Expected<Variant> variant = chooseVariant(buffers, aliases, mayBeTuned);
    if (!variant)
      return variant.takeError();
    Expected<const Executable *> executable = getExecutable(*variant);
    if (executable || llvm::none_of(variant->kernels, [](const auto &kernel) {
          return kernel.isTuned;
        }))
      return executable;
    // The tuning file may be another version's work, or edited by hand.
    consumeError(executable.takeError());
  }
}

static std::string print(ModuleOp module, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().enableDebugInfo(withLocations));
  return text;
}

Expected<std::string>
Compiler::differentiate(const GradientPassOptions &options) {
  FirstError diagnostics(&context);
  OwningOpRef<ModuleOp> module = parsed->clone();
  PassManager passes(&context);
  addStages(passes, pipeline, Stage::Import, Stage::Online);
  passes.addPass(createGradientPass(options));
  if (failed(passes.run(*module)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);
  return print(*module, /*withLocations=*/true);
}

Expected<std::string>
Compiler::emit(StringRef name,
               std::optional<ArrayRef<SoftmaxRtBuffer>> arguments) {
  ArrayRef<StringLiteral> names = getStageNames();
  const auto *named = llvm::find(names, name);
  if (named == names.end() && !llvm::is_contained({"llvm", "asm", "ptx"}, name))
    return createStringError("unknown stage '" + name + "'; the stages are " +
                             llvm::join(names, ", ") + ", llvm, asm and ptx");
  if (name == "ptx" && !machine.isGpu())
    return createStringError("the stage 'ptx' needs the target cuda");
  Stage last = named == names.end() ? Stage::LLVMDialect
                                    : static_cast<Stage>(named - names.begin());

  Stage first = lowered                  ? findNextStage(*lowered)
                : last < Stage::Schedule ? Stage::Import
                                         : Stage::Schedule;
  if (int(last) + 1 < int(first))
    return createStringError("the program is past the stage '" + name + "'");
  OwningOpRef<ModuleOp> module = (lowered                  ? lowered
                                  : first == Stage::Import ? parsed
                                                           : derived)
                                     ->clone();
  if (arguments && first == Stage::Schedule) {
    Expected<std::vector<SoftmaxRtBuffer>> buffers = inferResults(*arguments);
    if (!buffers)
      return buffers.takeError();
    SmallVector<int> aliases(buffers->size(), kNoArgument);
    buffers->insert(buffers->begin(), arguments->begin(), arguments->end());
    Expected<Variant> variant = chooseVariant(*buffers, aliases);
    if (!variant)
      return variant.takeError();
    variant->applyTo(getEntry(*module));
  }
  FirstError diagnostics(&context);
  PipelineOptions options = pipeline;
  options.keepSource = true;
  PassManager passes(&context);
  addStages(passes, options, first, last);
  if (failed(passes.run(*module)))
    return diagnostics.take(SOFTMAX_INVALID_PROGRAM);

  if (named != names.end())
    return print(*module, (*module)->hasAttr(kKeepLocationsAttribute));
  Operation *code = machine.isGpu()
                        ? *module->getOps<gpu::GPUModuleOp>().begin()
                        : module->getOperation();
  return generateCode(code, machine,
                      name == "llvm" ? CodeFormat::LLVM : CodeFormat::Assembly);
}
