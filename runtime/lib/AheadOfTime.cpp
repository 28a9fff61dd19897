// Checks the plain pointers and sizes of a C call, and makes buffers of them.

#include "softmax/AheadOfTime.h"

#include "Call.h"

#include <alloca.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>

using namespace softmax::runtime;

/// Kept after a call, for its message.
static thread_local char lastError[SOFTMAX_RT_ERROR_SIZE];

/// That of the thread's current context, or else the first.
static int findCurrentDevice() {
  static auto *getDevice = [] {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    return reinterpret_cast<int (*)(int *)>(
        driver ? dlsym(driver, "cuCtxGetDevice") : nullptr);
  }();
  int ordinal = 0;
  return getDevice && getDevice(&ordinal) == 0 ? ordinal : 0;
}

namespace {
class Invocation {
public:
  /// `buffers` has room for the arguments, the results and one more.
  Invocation(const SoftmaxRtFunction &function, const int64_t *slots,
             SoftmaxRtBuffer *buffers)
      : function(function),
        parameters(reinterpret_cast<const SoftmaxRtParameter *>(&function + 1)),
        arguments(function.numArguments),
        total(arguments + function.numResults), slots(slots), buffers(buffers) {
    softmaxRtInitCall(&call, nullptr, nullptr);
    if (function.abiVersion != SOFTMAX_RT_ABI_VERSION)
      fail(&call, SOFTMAX_INVALID_PROGRAM,
           "the object and the runtime are of different versions; run "
           "softmax-compile again");
  }

  void readArguments(bool haveData) {
    for (int64_t index = 0; index < arguments && !call.failed; ++index) {
      const SoftmaxRtParameter &parameter = parameters[index];
      SoftmaxRtBuffer &buffer = buffers[index];
      if (parameter.kind != SOFTMAX_RT_TENSOR) {
        static const int64_t unused = 0;
        bool isGiven = haveData || parameter.kind == SOFTMAX_RT_INTEGER;
        buffer.data = const_cast<int64_t *>(isGiven ? slots++ : &unused);
        continue;
      }
      buffer.data = haveData ? takePointer() : nullptr;
      for (int64_t dim = 0; dim < parameter.rank; ++dim)
        buffer.sizes[dim] =
            parameter.sizes[dim] < 0 ? *slots++ : parameter.sizes[dim];
      makeDense(index);
    }
  }

  void inferResults(SoftmaxRtEntry computeSizes) {
    if (call.failed)
      return;
    auto *sizes = static_cast<int64_t *>(
        alloca(function.numResults * sizeof(SoftmaxRtBuffer::sizes)));
    buffers[arguments].data = sizes;
    computeSizes(&call, buffers);
    for (int64_t index = arguments; index < total && !call.failed; ++index) {
      std::copy_n(sizes, parameters[index].rank, buffers[index].sizes);
      sizes += parameters[index].rank;
      makeDense(index);
    }
  }

  void giveResultSizes() {
    for (int64_t index = arguments; index < total && !call.failed; ++index)
      if (auto *sizes = static_cast<int64_t *>(takePointer()))
        std::copy_n(buffers[index].sizes, parameters[index].rank, sizes);
  }

  void run(SoftmaxRtEntry entry) {
    for (int64_t index = 0; index < total && !call.failed; ++index) {
      if (index >= arguments)
        buffers[index].data = takePointer();
      checkAddress(index);
    }
    if (function.isCuda && !call.failed) {
      call.stream = takePointer();
      softmaxRtOpenDevice(&call, nullptr, findCurrentDevice());
    }
    if (!call.failed)
      entry(&call, buffers);
  }

  SoftmaxStatus finish() const {
    if (call.failed)
      std::strcpy(lastError, call.error);
    return static_cast<SoftmaxStatus>(call.failed);
  }

private:
  void *takePointer() {
    void *pointer;
    std::memcpy(&pointer, slots++, sizeof(pointer));
    return pointer;
  }

  const char *getKind(int64_t index) const {
    return index < arguments ? "argument" : "result";
  }
  int getNumber(int64_t index) const {
    return static_cast<int>(1 +
                            (index < arguments ? index : index - arguments));
  }
  void refuse(int64_t index, const char *reason) {
    fail(&call, SOFTMAX_INVALID_ARGUMENT, "%s %d %s", getKind(index),
         getNumber(index), reason);
  }

  void makeDense(int64_t index) {
    SoftmaxRtBuffer &buffer = buffers[index];
    int64_t stride = 1;
    for (int64_t dim = parameters[index].rank; dim-- > 0;) {
      buffer.strides[dim] = stride;
      if (buffer.sizes[dim] < 0)
        return refuse(index, "has a negative size");
      if (__builtin_mul_overflow(
              stride, std::max<int64_t>(buffer.sizes[dim], 1), &stride) ||
          stride > SOFTMAX_RT_MAX_ELEMENTS)
        return refuse(index, "has more elements than the limit of 2^40");
    }
  }

  uintptr_t getAddress(int64_t index) const {
    return reinterpret_cast<uintptr_t>(buffers[index].data);
  }

  /// 0 for a scalar, which is a copy.
  uint64_t countBytes(int64_t index) const {
    const SoftmaxRtParameter &parameter = parameters[index];
    uint64_t bytes =
        parameter.kind == SOFTMAX_RT_TENSOR ? parameter.elementBytes : 0;
    for (int64_t dim = 0; dim < parameter.rank; ++dim)
      bytes *= buffers[index].sizes[dim];
    return bytes;
  }

  void checkAddress(int64_t index) {
    uintptr_t begin = getAddress(index), end = begin + countBytes(index);
    if (begin == end)
      return;
    if (begin == 0 || (begin & (parameters[index].elementBytes - 1)) != 0)
      return refuse(index, "is null or not aligned to its elements");
    for (int64_t other = 0; index >= arguments && other < index; ++other) {
      uintptr_t otherBegin = getAddress(other);
      uintptr_t otherEnd = otherBegin + countBytes(other);
      if (std::max(begin, otherBegin) >= std::min(end, otherEnd))
        continue;
      bool isSame = other < arguments && begin == otherBegin && end == otherEnd;
      if (isSame && other < 64 && (parameters[index].mayOverwrite >> other & 1))
        continue;
      fail(&call, SOFTMAX_INVALID_ARGUMENT, "result %d overlaps %s %d%s",
           getNumber(index), getKind(other), getNumber(other),
           isSame ? ", which this function cannot compute in place" : "");
    }
  }

  const SoftmaxRtFunction &function;
  const SoftmaxRtParameter *parameters;
  int64_t arguments, total;
  const int64_t *slots;
  SoftmaxRtBuffer *buffers;
  SoftmaxRtCall call;
};
} // namespace

/// Without an `entry`, gives the results' sizes.
static SoftmaxStatus invoke(const SoftmaxRtFunction &function,
                            const int64_t *slots, SoftmaxRtEntry sizes,
                            SoftmaxRtEntry entry) {
  int64_t count = function.numArguments + function.numResults + 1;
  auto *buffers =
      static_cast<SoftmaxRtBuffer *>(alloca(count * sizeof(SoftmaxRtBuffer)));
  Invocation invocation(function, slots, buffers);
  invocation.readArguments(/*haveData=*/entry != nullptr);
  invocation.inferResults(sizes);
  if (entry)
    invocation.run(entry);
  else
    invocation.giveResultSizes();
  return invocation.finish();
}

SoftmaxStatus softmaxRtRunFunction(const SoftmaxRtFunction *function,
                                   const int64_t *slots, SoftmaxRtEntry sizes,
                                   SoftmaxRtEntry entry) {
  return invoke(*function, slots, sizes, entry);
}

SoftmaxStatus softmaxRtGetResultSizes(const SoftmaxRtFunction *function,
                                      const int64_t *slots,
                                      SoftmaxRtEntry sizes) {
  return invoke(*function, slots, sizes, nullptr);
}

const char *softmaxRtGetFunctionError(void) { return lastError; }
