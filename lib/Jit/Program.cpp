// Remembers recent calls, so that a repeated one never reaches the compiler.

#include "softmax/Jit/Program.h"

#include "Compiler.h"
#include "ForkGuard.h"
#include "Memo.h"
#include "softmax/Driver/Status.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <list>
#include <mutex>

using namespace mlir;
using namespace mlir::softmax;
using llvm::Error;
using llvm::Expected;

using Key = SmallVector<int64_t, (2 * SOFTMAX_RT_MAX_RANK + 2) * kUsualBuffers>;

class Program::Impl {
public:
  ~Impl() {
    ForkGuard guard;
    if (!isBroken)
      delete compiler;
  }

  static Expected<std::unique_ptr<Program>> load(llvm::MemoryBufferRef source,
                                                 const ProgramOptions &options,
                                                 bool asReference) {
    auto impl = std::make_unique<Impl>();
    impl->needsDevice = options.target == "cuda";
    impl->device = impl->needsDevice ? options.device : nullptr;
    if (Error error = impl->withCompiler([&] {
          impl->compiler = new Compiler;
          return impl->compiler->load(source, options, asReference);
        }))
      return error;
    return std::unique_ptr<Program>(new Program(std::move(impl)));
  }

  Error withCompiler(function_ref<Error()> work) {
    ForkGuard guard;
    std::scoped_lock lock(mutex);
    if (isBroken)
      return makeFailure(SOFTMAX_INVALID_PROGRAM,
                         "an earlier compilation of this program was cut "
                         "short; compile its source again");
    return contain(work, isBroken);
  }

  /// Fills `value` from `memo`, or else by `compute`, which has the compiler.
  template <typename Compute>
  Error recall(std::atomic<Memo *> &memo, const Key &key,
               MutableArrayRef<int64_t> value, Compute compute) {
    if (Memo *known = memo; known && known->find(key, value))
      return Error::success();
    return withCompiler([&]() -> Error {
      if (Error error = compute())
        return error;
      if (!memo)
        memo = &memos.emplace_back(key.size(), value.size());
      memo.load()->insert(key, value);
      return Error::success();
    });
  }

  /// Appends all that the results' sizes depend on.
  void describeSizes(ArrayRef<SoftmaxRtBuffer> buffers, Key &key) const {
    const Signature &signature = compiler->getSignature();
    for (size_t number = 0; number < buffers.size(); ++number) {
      const ValueType &type = signature.getBuffer(number);
      for (size_t dim = 0; dim < type.shape.size(); ++dim)
        key.push_back(buffers[number].sizes[dim]);
      if (!type.isTensor && compiler->sizesDependOn(number))
        std::memcpy(&key.emplace_back(0), buffers[number].data,
                    getByteSize(type.element));
    }
  }

  /// Appends what else the choice of code depends on.
  void describeLayouts(ArrayRef<SoftmaxRtBuffer> buffers, Key &key) const {
    const Signature &signature = compiler->getSignature();
    key.push_back(softmaxRtGetNumThreads());
    for (size_t number = 0; number < buffers.size(); ++number) {
      const ValueType &type = signature.getBuffer(number);
      for (size_t dim = 0; dim < type.shape.size(); ++dim)
        key.push_back(buffers[number].strides[dim]);
      if (type.isTensor)
        key.push_back(reinterpret_cast<intptr_t>(buffers[number].data) %
                      kLargestAlignment);
    }
  }

  /// Owned, but leaked once it is broken.
  Compiler *compiler = nullptr;
  SoftmaxRtDevice *device = nullptr;
  bool needsDevice = false;
  /// Each is made by its first key, which tells its width.
  std::atomic<Memo *> sizes = nullptr, executables = nullptr;

private:
  std::mutex mutex;
  bool isBroken = false;
  std::list<Memo> memos;
};

Program::Program(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Program::~Program() = default;

Expected<std::unique_ptr<Program>>
Program::create(llvm::MemoryBufferRef source, const ProgramOptions &options) {
  return Impl::load(source, options, /*asReference=*/false);
}

Expected<std::unique_ptr<Program>>
Program::createReference(llvm::MemoryBufferRef source,
                         const ProgramOptions &options) {
  ProgramOptions plain;
  plain.entry = options.entry;
  plain.form = options.form;
  plain.blockSize = options.blockSize;
  plain.cacheDir = options.cacheDir;
  plain.tuningFile = "off";
  return Impl::load(source, plain, /*asReference=*/true);
}

const Signature &Program::getSignature() const {
  return impl->compiler->getSignature();
}

const Messages &Program::getMessages() const {
  return impl->compiler->getMessages();
}

StringRef Program::getTuningProblem() const {
  return impl->compiler->getTuningProblem();
}

Error Program::inferSizes(ArrayRef<SoftmaxRtBuffer> arguments,
                          SmallVectorImpl<int64_t> &sizes) {
  const Signature &signature = getSignature();
  if (arguments.size() != signature.arguments.size())
    return checkArguments(signature, arguments);
  size_t count = 0;
  for (const ValueType &type : signature.results)
    count += type.shape.size();
  sizes.resize_for_overwrite(count);

  Key key;
  impl->describeSizes(arguments, key);
  return impl->recall(impl->sizes, key, sizes, [&]() -> Error {
    auto results = impl->compiler->inferResults(arguments);
    if (!results)
      return results.takeError();
    int64_t *next = sizes.data();
    for (auto [type, result] : llvm::zip(signature.results, *results))
      next = std::copy_n(result.sizes, type.shape.size(), next);
    return Error::success();
  });
}

Expected<std::vector<SoftmaxRtBuffer>>
Program::inferResults(ArrayRef<SoftmaxRtBuffer> arguments) {
  std::vector<SoftmaxRtBuffer> results;
  if (Error error = impl->withCompiler([&] {
        return impl->compiler->inferResults(arguments).moveInto(results);
      }))
    return error;
  return results;
}

Expected<const Executable *>
Program::specialize(ArrayRef<SoftmaxRtBuffer> buffers) {
  const Signature &signature = getSignature();
  if (buffers.size() != signature.arguments.size() + signature.results.size())
    return llvm::createStringError(
        "'%s' has %zu arguments and %zu results, but was given %zu buffers",
        signature.name.c_str(), signature.arguments.size(),
        signature.results.size(), buffers.size());
  SmallVector<int, kUsualBuffers> aliases;
  if (Error error = findAliases(signature, buffers, aliases))
    return error;

  Key key(aliases.begin(), aliases.end());
  impl->describeSizes(buffers, key);
  impl->describeLayouts(buffers, key);
  int64_t address = 0;
  if (Error error = impl->recall(impl->executables, key, address, [&] {
        const Executable *made = nullptr;
        Error error = impl->compiler->compile(buffers, aliases).moveInto(made);
        address = reinterpret_cast<intptr_t>(made);
        return error;
      }))
    return error;
  return reinterpret_cast<const Executable *>(address);
}

Error Program::run(ArrayRef<SoftmaxRtBuffer> buffers, void *stream) {
  if (impl->needsDevice && !impl->device)
    return makeFailure(SOFTMAX_DEVICE_ERROR,
                       "a program for cuda needs a device to run on");
  Expected<const Executable *> executable = specialize(buffers);
  if (!executable)
    return executable.takeError();
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, impl->device, stream);
  (*executable)->entry(&call, buffers.data());
  return getFailure(call);
}

Expected<std::string>
Program::emit(StringRef stage,
              std::optional<ArrayRef<SoftmaxRtBuffer>> arguments) {
  std::string text;
  if (Error error = impl->withCompiler([&] {
        return impl->compiler->emit(stage, arguments).moveInto(text);
      }))
    return error;
  return text;
}

Expected<std::string>
Program::differentiate(const GradientPassOptions &options) {
  std::string text;
  if (Error error = impl->withCompiler([&] {
        return impl->compiler->differentiate(options).moveInto(text);
      }))
    return error;
  return text;
}

void Program::printStatistics(const Executable &executable,
                              llvm::json::OStream &json) const {
  json.attributeBegin("compile_ms");
  json.rawValue(llvm::formatv("{0:f3}", executable.compileMilliseconds).str());
  json.attributeEnd();
  json.attributeArray("kernels", [&] {
    for (const KernelSummary &kernel : executable.kernels)
      json.object([&] {
        json.attribute("form", kernel.form);
        json.attribute("sweeps", kernel.sweeps);
        json.attribute("schedule", kernel.schedule);
        json.attribute("attribute", kernel.attribute);
        json.attributeBegin("plan");
        json.rawValue(kernel.plan);
        json.attributeEnd();
        json.attribute("tuned", kernel.isTuned);
      });
  });
  json.attribute("cached", executable.isCached);
  json.attribute("compilations", impl->compiler->getNumCompilations());
  if (!getTuningProblem().empty())
    json.attribute("tuning_problem", getTuningProblem());
}
