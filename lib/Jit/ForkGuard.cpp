#include "ForkGuard.h"

#include <pthread.h>

using mlir::softmax::ForkGuard;

/// The fork is the writer. It goes first, or busy compilers would starve it.
static constexpr pthread_rwlock_t kOpen =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_rwlock_t gate = kOpen;

[[gnu::constructor]] static void closeGateAroundForks() {
  pthread_atfork([] { pthread_rwlock_wrlock(&gate); },
                 [] { pthread_rwlock_unlock(&gate); }, [] { gate = kOpen; });
}

ForkGuard::ForkGuard() { pthread_rwlock_rdlock(&gate); }
ForkGuard::~ForkGuard() { pthread_rwlock_unlock(&gate); }
