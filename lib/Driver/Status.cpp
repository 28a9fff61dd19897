// The one file that is built with exceptions. They pass through the compiler's
// frames without running a destructor.

#include "softmax/Driver/Status.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ErrorHandling.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

using namespace llvm;

static thread_local bool isContained = false;

/// A shared LLVM may have other users, for whom a fatal error stays fatal.
static void abortUnlessContained(const char *reason) {
  if (isContained)
    return;
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
  std::abort();
}

void mlir::softmax::catchFatalErrors() {
  static std::once_flag once;
  std::call_once(once, [] {
    install_fatal_error_handler([](void *, const char *reason, bool) {
      abortUnlessContained(reason);
      throw std::runtime_error(reason);
    });
    install_bad_alloc_error_handler([](void *, const char *reason, bool) {
      abortUnlessContained(reason);
      throw std::bad_alloc();
    });
  });
}

Error mlir::softmax::contain(function_ref<Error()> work, bool &wasCutShort) {
  // Given back first, so that there is room to report a failed allocation.
  constexpr size_t kReserveBytes = 16 << 10;
  std::unique_ptr<char[]> reserve(new (std::nothrow) char[kReserveBytes]);
  scope_exit restore(
      [was = std::exchange(isContained, true)] { isContained = was; });
  try {
    return work();
  } catch (const std::bad_alloc &) {
    reserve.reset();
    wasCutShort = true;
    return makeFailure(SOFTMAX_OUT_OF_MEMORY, "out of memory while compiling");
  } catch (const std::exception &error) {
    wasCutShort = true;
    return makeFailure(SOFTMAX_INVALID_PROGRAM,
                       Twine("LLVM cannot compile this: ") + error.what());
  }
}
