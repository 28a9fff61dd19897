// Remembers recent calls, so that a repeated one never reaches the compiler.

#include "softmax/Jit/Program.h"

#include "Compiler.h"

#include <mutex>

using namespace mlir;
using namespace mlir::softmax;
using llvm::Error;
using llvm::Expected;

namespace {
using Key = SmallVector<int64_t, 32>;

/// A map that forgets everything when it is full. Its lock is its own, so that
/// a warm call never waits for another thread's compilation.
template <typename Value>
class Memo {
public:
  template <typename Compute>
  Expected<Value> get(const Key &key, Compute compute) {
    StringRef bytes(reinterpret_cast<const char *>(key.data()),
                    key.size_in_bytes());
    {
      std::scoped_lock lock(mutex);
      if (auto found = values.find(bytes); found != values.end())
        return found->second;
    }
    Expected<Value> value = compute();
    if (value) {
      std::scoped_lock lock(mutex);
      if (values.size() == kCapacity)
        values.clear();
      values.try_emplace(bytes, *value);
    }
    return value;
  }

private:
  static constexpr size_t kCapacity = 4096;
  std::mutex mutex;
  llvm::StringMap<Value> values;
};
} // namespace

class Program::Impl {
public:
  /// All that the results' sizes depend on.
  Key describeSizes(ArrayRef<SoftmaxRtBuffer> buffers) const {
    Key key;
    for (auto [number, buffer] : llvm::enumerate(buffers)) {
      const ValueType &type = compiler.getSignature().getBuffer(number);
      key.append(buffer.sizes, buffer.sizes + type.shape.size());
      if (!type.isTensor && compiler.sizesDependOn(number))
        std::memcpy(&key.emplace_back(0), buffer.data,
                    getByteSize(type.element));
    }
    return key;
  }

  std::mutex compilerMutex;
  Compiler compiler;
  SoftmaxRtDevice *device = nullptr;
  bool needsDevice = false;
  Memo<std::vector<SoftmaxRtBuffer>> results;
  Memo<const Executable *> executables;
};

Program::Program(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Program::~Program() = default;

Expected<std::unique_ptr<Program>>
Program::create(llvm::MemoryBufferRef source, const ProgramOptions &options) {
  auto impl = std::make_unique<Impl>();
  impl->needsDevice = options.target == "cuda";
  impl->device = impl->needsDevice ? options.device : nullptr;
  if (Error error = impl->compiler.load(source, options, /*asReference=*/false))
    return error;
  return std::unique_ptr<Program>(new Program(std::move(impl)));
}

Expected<std::unique_ptr<Program>>
Program::createReference(llvm::MemoryBufferRef source,
                         const ProgramOptions &options) {
  ProgramOptions plain;
  plain.entry = options.entry;
  plain.form = options.form;
  plain.blockSize = options.blockSize;
  auto impl = std::make_unique<Impl>();
  if (Error error = impl->compiler.load(source, plain, /*asReference=*/true))
    return error;
  return std::unique_ptr<Program>(new Program(std::move(impl)));
}

const Signature &Program::getSignature() const {
  return impl->compiler.getSignature();
}

Expected<std::vector<SoftmaxRtBuffer>>
Program::inferResults(ArrayRef<SoftmaxRtBuffer> arguments) {
  if (arguments.size() != getSignature().arguments.size())
    return checkArguments(getSignature(), arguments);
  return impl->results.get(impl->describeSizes(arguments), [&] {
    std::scoped_lock lock(impl->compilerMutex);
    return impl->compiler.inferResults(arguments);
  });
}

Expected<const Executable *>
Program::specialize(ArrayRef<SoftmaxRtBuffer> buffers) {
  const Signature &signature = getSignature();
  if (buffers.size() != signature.arguments.size() + signature.results.size())
    return llvm::createStringError(
        "'%s' has %zu arguments and %zu results, but was given %zu buffers",
        signature.name.c_str(), signature.arguments.size(),
        signature.results.size(), buffers.size());
  SmallVector<int> aliases;
  if (Error error = findAliases(signature, buffers, aliases))
    return error;

  Key key = impl->describeSizes(buffers);
  key.push_back(softmaxRtGetNumThreads());
  llvm::append_range(key, aliases);
  for (auto [number, buffer] : llvm::enumerate(buffers)) {
    const ValueType &type = signature.getBuffer(number);
    key.append(buffer.strides, buffer.strides + type.shape.size());
    if (type.isTensor)
      key.push_back(reinterpret_cast<intptr_t>(buffer.data) %
                    kLargestAlignment);
  }
  return impl->executables.get(key, [&] {
    std::scoped_lock lock(impl->compilerMutex);
    return impl->compiler.compile(buffers, aliases);
  });
}

Error Program::run(ArrayRef<SoftmaxRtBuffer> buffers, void *stream) {
  if (impl->needsDevice && !impl->device)
    return llvm::createStringError(
        "a program for cuda needs a device to run on");
  Expected<const Executable *> executable = specialize(buffers);
  if (!executable)
    return executable.takeError();
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, impl->device, stream);
  (*executable)->entry(&call, buffers.data());
  return call.failed ? llvm::createStringError(Twine(call.error))
                     : Error::success();
}

Expected<std::string>
Program::emit(StringRef stage,
              std::optional<ArrayRef<SoftmaxRtBuffer>> arguments) {
  std::scoped_lock lock(impl->compilerMutex);
  return impl->compiler.emit(stage, arguments);
}
