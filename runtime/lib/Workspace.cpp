// The device memory that a caller lends. Temporaries are cut off it one after
// another, and it is whole again once all are freed.

#include "softmax/Runtime.h"

#include <algorithm>
#include <utility>

/// That of the driver's own allocations.
static constexpr int64_t kAlignment = 256;
/// Larger requests are left to fail, so that no sum overflows.
static constexpr int64_t kMostBytes = int64_t(1) << 50;

namespace {
struct Loan {
  /// Null if `size` more bytes do not fit.
  void *take(int64_t size) {
    int64_t start = used + (-used & (kAlignment - 1));
    used = std::min(start + size, kMostBytes);
    // Memory of any alignment then serves.
    workspace->needed = std::max(workspace->needed, used + kAlignment - 1);
    int64_t skipped =
        -reinterpret_cast<intptr_t>(workspace->memory) & (kAlignment - 1);
    if (skipped + start + size > workspace->bytes)
      return nullptr;
    return static_cast<char *>(workspace->memory) + skipped + start;
  }

  bool holds(void *memory) const {
    intptr_t offset = reinterpret_cast<intptr_t>(memory) -
                      reinterpret_cast<intptr_t>(workspace->memory);
    return offset >= 0 && offset < workspace->bytes;
  }

  SoftmaxRtWorkspace *workspace = nullptr;
  /// Both count the temporaries that did not fit too.
  int64_t used = 0, temporaries = 0;
};
} // namespace

static thread_local Loan loan;

SoftmaxRtWorkspace *softmaxRtSetWorkspace(SoftmaxRtWorkspace *workspace) {
  return std::exchange(loan, {workspace}).workspace;
}

void *softmaxRtAllocateTemporary(SoftmaxRtCall *call, int64_t bytes) {
  if (!call->device || !loan.workspace)
    return softmaxRtAllocate(call, bytes);
  if (loan.temporaries == 0)
    loan.used = 0;
  bool isValid = !call->failed && bytes >= 0 && bytes <= kMostBytes;
  void *memory = isValid ? loan.take(std::max<int64_t>(bytes, 1)) : nullptr;
  if (!memory)
    memory = softmaxRtAllocate(call, bytes);
  loan.temporaries += memory != nullptr;
  return memory;
}

void softmaxRtFreeTemporary(SoftmaxRtCall *call, void *memory) {
  if (call->device && loan.workspace && memory) {
    --loan.temporaries;
    if (loan.holds(memory))
      return;
  }
  softmaxRtFree(call, memory);
}
