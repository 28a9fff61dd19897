// The functions of softmax/softmax.h.

#include "softmax/softmax.h"

#include "Tensors.h"
#include "softmax/Driver/Status.h"
#include "softmax/Jit/Devices.h"
#include "softmax/Jit/Program.h"
#include "softmax/Transforms/Passes.h"

#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace mlir::softmax;

struct SoftmaxProgram {
  std::unique_ptr<Program> program;
  SoftmaxRtDevice *device = nullptr;
  DLDevice place = {kDLCPU, 0};
  /// The arguments' and then the results'.
  std::vector<SoftmaxType> types;
  SoftmaxSignature signature = {};
};

static thread_local std::string lastError;

static SoftmaxStatus report(Error error) {
  if (!error)
    return SOFTMAX_OK;
  SoftmaxStatus status = SOFTMAX_INVALID_ARGUMENT;
  lastError = toString(
      handleErrors(std::move(error), [&](std::unique_ptr<Failure> failure) {
        status = failure->status;
        return Error(std::move(failure));
      }));
  // A message may quote bytes of the source, and callers decode it.
  if (!json::isUTF8(lastError))
    lastError = json::fixUTF8(lastError);
  return status;
}

static SoftmaxStatus refuseNull(StringRef name) {
  return report(createStringError("'" + name + "' is null"));
}

const char *softmaxGetError(void) { return lastError.c_str(); }

const char *softmaxGetVersion(void) { return SOFTMAX_VERSION; }

SoftmaxStatus softmaxSetNumThreads(int32_t threads) {
  if (threads < 0 || threads > SOFTMAX_RT_MAX_THREADS)
    return report(createStringError(
        "the number of threads is %d, but must be from 1 to %d, or 0 for the "
        "default",
        threads, int(SOFTMAX_RT_MAX_THREADS)));
  softmaxRtSetNumThreads(threads);
  return SOFTMAX_OK;
}

int32_t softmaxGetNumThreads(void) { return softmaxRtGetNumThreads(); }

/// The caller's header may be newer than this one, if it sets no new field.
static Expected<SoftmaxOptions> copyOptions(const SoftmaxOptions *given) {
  constexpr size_t kFirstSize =
      offsetof(SoftmaxOptions, batchInvariant) + sizeof(int32_t);
  constexpr size_t kLargestSize = 4096;
  SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
  if (!given)
    return options;
  if (given->structSize < kFirstSize || given->structSize > kLargestSize)
    return createStringError("the options' structSize is %zu; start from "
                             "SOFTMAX_DEFAULT_OPTIONS",
                             given->structSize);
  StringRef bytes(reinterpret_cast<const char *>(given), given->structSize);
  if (!bytes.substr(sizeof(options)).trim('\0').empty())
    return createStringError("an option is set that is newer than this "
                             "library, version " SOFTMAX_VERSION);
  std::memcpy(&options, given, std::min(sizeof(options), bytes.size()));
  return options;
}

static std::string getText(const char *text, StringRef otherwise = "") {
  return text && *text ? text : otherwise.str();
}

static Expected<ProgramOptions> translate(const SoftmaxOptions &given) {
  ProgramOptions options;
  options.chip = getText(given.chip);
  options.entry = getText(given.entry);
  options.form = getText(given.form, options.form);
  options.schedule = getText(given.schedule);
  options.tuningFile = getText(given.tuningFile);
  options.cacheDir = getText(given.cacheDir);
  options.blockSize = given.blockSize;
  options.batchInvariant = given.batchInvariant != 0;

  std::string target = getText(given.target, "cpu");
  if (target == "cpu")
    return options;
  if (target != "cuda" && target != "cuda-sim")
    return createStringError("unknown target '" + target +
                             "'; the targets are cpu, cuda and cuda-sim");
  options.target = "cuda";
  if (Error error =
          (target == "cuda" ? openGpu(given.device)
                            : openSimulator(options.chip, given.device))
              .moveInto(options.device))
    return error;
  return options;
}

static Error compile(StringRef source, const SoftmaxOptions *given,
                     SoftmaxProgram &result) {
  Expected<SoftmaxOptions> copied = copyOptions(given);
  if (!copied)
    return copied.takeError();
  Expected<ProgramOptions> options = translate(*copied);
  if (!options)
    return options.takeError();
  std::string name = getText(copied->sourceName, "<source>");
  if (Error error =
          Program::create({source, name}, *options).moveInto(result.program))
    return error;

  result.device = options->device;
  if (result.device)
    result.place = {kDLCUDA, copied->device};
  const Signature &signature = result.program->getSignature();
  for (const ValueType &type :
       concat<const ValueType>(signature.arguments, signature.results))
    result.types.push_back(describeType(type));
  result.signature = {signature.name.c_str(), signature.arguments.size(),
                      result.types.data(), signature.results.size(),
                      result.types.data() + signature.arguments.size()};
  return Error::success();
}

SoftmaxStatus softmaxCompile(const void *source, size_t bytes,
                             const SoftmaxOptions *options,
                             SoftmaxProgram **program) {
  if (!program)
    return refuseNull("program");
  *program = nullptr;
  if (!source)
    return refuseNull("source");
  catchFatalErrors();
  bool wasCutShort = false;
  return report(contain(
      [&] {
        auto result = std::make_unique<SoftmaxProgram>();
        Error error = compile({static_cast<const char *>(source), bytes},
                              options, *result);
        if (!error)
          *program = result.release();
        return error;
      },
      wasCutShort));
}

void softmaxFree(SoftmaxProgram *program) { delete program; }

const SoftmaxSignature *softmaxGetSignature(const SoftmaxProgram *program) {
  return program ? &program->signature : nullptr;
}

const char *softmaxGetWarnings(const SoftmaxProgram *program) {
  return program ? program->program->getMessages().warnings.c_str() : nullptr;
}

const char *softmaxGetRemarks(const SoftmaxProgram *program) {
  return program ? program->program->getMessages().remarks.c_str() : nullptr;
}

SoftmaxRtDevice *softmaxGetDevice(const SoftmaxProgram *program) {
  return program ? program->device : nullptr;
}

SoftmaxStatus softmaxInferResults(SoftmaxProgram *program,
                                  const DLTensor *arguments,
                                  size_t numArguments, SoftmaxType *results,
                                  size_t numResults) {
  if (!program || (!results && numResults != 0))
    return refuseNull(program ? "results" : "program");
  const SoftmaxSignature &signature = program->signature;
  if (numResults != signature.numResults)
    return report(createStringError("'%s' has %zu results, but there is room "
                                    "for %zu",
                                    signature.name, signature.numResults,
                                    numResults));
  CallBuffers buffers(program->program->getSignature(), std::nullopt);
  if (Error error = buffers.addArguments(arguments, numArguments))
    return report(std::move(error));
  SmallVector<int64_t, kUsualBuffers * SOFTMAX_MAX_RANK> sizes;
  if (Error error = program->program->inferSizes(buffers.get(), sizes))
    return report(std::move(error));

  const int64_t *next = sizes.data();
  for (size_t index = 0; index < numResults; ++index) {
    SoftmaxType &type = results[index] = signature.results[index];
    for (int32_t dim = 0; dim < type.rank; ++dim)
      type.shape[dim] = *next++;
  }
  return SOFTMAX_OK;
}

/// Gives `use` the buffers of a whole call.
template <typename Use>
static SoftmaxStatus withCall(SoftmaxProgram *program,
                              const DLTensor *arguments, size_t numArguments,
                              const DLTensor *results, size_t numResults,
                              Use use) {
  if (!program)
    return refuseNull("program");
  CallBuffers buffers(program->program->getSignature(), program->place);
  if (Error error = buffers.addArguments(arguments, numArguments))
    return report(std::move(error));
  if (Error error = buffers.addResults(results, numResults))
    return report(std::move(error));
  return report(use(buffers.get()));
}

SoftmaxStatus softmaxRun(SoftmaxProgram *program, const DLTensor *arguments,
                         size_t numArguments, const DLTensor *results,
                         size_t numResults, void *stream) {
  return withCall(program, arguments, numArguments, results, numResults,
                  [&](ArrayRef<SoftmaxRtBuffer> buffers) {
                    return program->program->run(buffers, stream);
                  });
}

static Error giveText(const std::string &text, char *&copy) {
  copy = strdup(text.c_str());
  return copy ? Error::success()
              : makeFailure(SOFTMAX_OUT_OF_MEMORY, "out of memory");
}

SoftmaxStatus softmaxGetStats(SoftmaxProgram *program,
                              const DLTensor *arguments, size_t numArguments,
                              const DLTensor *results, size_t numResults,
                              char **json) {
  if (!json)
    return refuseNull("json");
  *json = nullptr;
  auto describe = [&](ArrayRef<SoftmaxRtBuffer> buffers) {
    auto executable = program->program->specialize(buffers);
    if (!executable)
      return executable.takeError();
    std::string text;
    raw_string_ostream stream(text);
    llvm::json::OStream writer(stream);
    writer.object(
        [&] { program->program->printStatistics(**executable, writer); });
    return giveText(text, *json);
  };
  return withCall(program, arguments, numArguments, results, numResults,
                  describe);
}

SoftmaxStatus softmaxEmit(SoftmaxProgram *program, const char *stage,
                          const DLTensor *arguments, size_t numArguments,
                          char **text) {
  if (!text)
    return refuseNull("text");
  *text = nullptr;
  if (!program || !stage)
    return refuseNull(program ? "stage" : "program");
  CallBuffers buffers(program->program->getSignature(), std::nullopt);
  if (arguments)
    if (Error error = buffers.addArguments(arguments, numArguments))
      return report(std::move(error));
  Expected<std::string> emitted = program->program->emit(
      stage, arguments ? std::optional(buffers.get()) : std::nullopt);
  return report(emitted ? giveText(*emitted, *text) : emitted.takeError());
}

SoftmaxStatus softmaxDifferentiate(SoftmaxProgram *program, const uint32_t *wrt,
                                   size_t numWrt, const uint32_t *unused,
                                   size_t numUnused, uint32_t flags,
                                   char **source) {
  if (!source)
    return refuseNull("source");
  *source = nullptr;
  if (!program || (!wrt && numWrt != 0))
    return refuseNull(program ? "wrt" : "program");
  if (!unused && numUnused != 0)
    return refuseNull("unused");
  if (flags > (SOFTMAX_GRADIENT_RECOMPUTE | SOFTMAX_GRADIENT_OF_SUM))
    return report(createStringError("the flags %u are not all known", flags));
  Expected<std::string> derived = program->program->differentiate(
      {{wrt, wrt + numWrt},
       {unused, unused + numUnused},
       (flags & SOFTMAX_GRADIENT_RECOMPUTE) == 0,
       (flags & SOFTMAX_GRADIENT_OF_SUM) != 0});
  return report(derived ? giveText(*derived, *source) : derived.takeError());
}

void softmaxFreeText(char *text) { std::free(text); }
