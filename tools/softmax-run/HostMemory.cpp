#include "HostMemory.h"

#include "Messages.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>

#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

using sys::Memory;

/// The number after `key` in one of Linux's status files; else infinity.
static double readQuantity(StringRef path, StringRef key) {
  auto file = MemoryBuffer::getFileAsStream(path);
  StringRef text = file ? (*file)->getBuffer() : "";
  text = text.substr(text.find(key)).substr(key.size()).ltrim();
  uint64_t quantity;
  return text.consumeInteger(10, quantity) ? INFINITY : double(quantity);
}

Error runner::checkMemoryIsAvailable(double bytes) {
  constexpr double kSurelyAvailable = 1 << 26;
  if (bytes <= kSurelyAvailable)
    return Error::success();
  double available =
      std::min(1024 * readQuantity("/proc/meminfo", "MemAvailable:"),
               readQuantity("/sys/fs/cgroup/memory.max", ""));
  if (bytes <= available)
    return Error::success();
  return makeError("out of memory: this needs {0:f1} GiB, but {1:f1} GiB are "
                   "available",
                   bytes / 0x1p30, available / 0x1p30);
}

static Error protect(MutableArrayRef<char> pages, unsigned access) {
  return errorCodeToError(
      Memory::protectMappedMemory({pages.data(), pages.size()}, access));
}

Expected<std::shared_ptr<GuardedMemory>> GuardedMemory::create(int64_t bytes,
                                                               Fit fit) {
  // A strided access would step over a single page.
  constexpr size_t kGuardBytes = 1 << 20;
  size_t usable = alignTo(bytes, sys::Process::getPageSizeEstimate());
  auto memory = std::make_shared<GuardedMemory>();
  std::error_code failure;
  memory->mapping = sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      usable + 2 * kGuardBytes, nullptr, 0, failure));
  Error error = errorCodeToError(failure);
  if (!error) {
    char *first = static_cast<char *>(memory->mapping.base()) + kGuardBytes;
    memory->pages = {first, usable};
    memory->start =
        fit == Fit::Front
            ? first
            : first + usable - alignTo(bytes, fit == Fit::Tight ? 1 : 64);
    // As NumPy does for its arrays, so that timings carry over.
    madvise(first, usable, MADV_HUGEPAGE);
    error = protect(memory->pages, Memory::MF_READ | Memory::MF_WRITE);
  }
  if (error)
    return about(formatv("cannot allocate {0} bytes", bytes), std::move(error));
  return memory;
}

Error GuardedMemory::makeReadOnly() { return protect(pages, Memory::MF_READ); }
