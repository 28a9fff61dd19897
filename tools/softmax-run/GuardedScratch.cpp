#include "GuardedScratch.h"

#include "Messages.h"
#include "Tensor.h"

#include <map>
#include <mutex>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

namespace {
struct Allocations {
  GuardedMemory::Fit fit;
  std::mutex mutex;
  std::map<void *, Tensor> live;
  bool areIntact = true;
};
} // namespace

static Allocations *current;

static void *allocate(int64_t bytes) {
  Layout layout;
  layout.type = {ElementType::I8, /*isTensor=*/true, {bytes}};
  layout.fit = current->fit;
  // Filling more than there is would end the process.
  if (errorToBool(checkMemoryIsAvailable(double(bytes))))
    return nullptr;
  std::optional<Tensor> tensor =
      expectedToOptional(Tensor::create(layout, Tensor::Fill::Scratch));
  if (!tensor)
    return nullptr;
  std::scoped_lock lock(current->mutex);
  return current->live.emplace(tensor->getMemory().data(), *tensor)
      .first->first;
}

static void release(void *memory) {
  std::scoped_lock lock(current->mutex);
  current->areIntact &= current->live.extract(memory).mapped().areGapsIntact();
}

Error runner::runWithGuardedScratch(GuardedMemory::Fit fit,
                                    function_ref<Error()> call) {
  static constexpr SoftmaxRtAllocator allocator = {allocate, release};
  Allocations allocations;
  allocations.fit = fit;
  current = &allocations;
  softmaxRtSetHostAllocator(&allocator);
  Error error = call();
  softmaxRtSetHostAllocator(nullptr);
  current = nullptr;
  if (error)
    return error;
  if (!allocations.areIntact)
    return makeError("the kernel wrote outside its scratch");
  if (!allocations.live.empty())
    return makeError("the call did not free its workspace");
  return Error::success();
}
