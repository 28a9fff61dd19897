/* The runtime of a compiled function, with no C library and on one thread. */

#include "softmax/Runtime.h"

#include <stddef.h>

static char *unused;

void entry(SoftmaxRtCall *call, const SoftmaxRtBuffer *buffers);

void *memset(void *to, int byte, size_t count) {
  for (size_t at = 0; at < count; ++at)
    ((char *)to)[at] = (char)byte;
  return to;
}

void *softmaxRtAllocateTemporary(SoftmaxRtCall *call, int64_t bytes) {
  void *memory = unused;
  unused += (bytes + 63) / 64 * 64;
  return memory;
}

void softmaxRtFreeTemporary(SoftmaxRtCall *call, void *memory) {}

void softmaxRtFail(SoftmaxRtCall *call, const char *message, int64_t first,
                   int64_t second) {
  call->failed = SOFTMAX_INVALID_ARGUMENT;
}

void softmaxRtParallelFor(SoftmaxRtCall *call, SoftmaxRtTask task,
                          const void *closure, int64_t units, int64_t cost,
                          int64_t scratchBytes) {
  if (units > 0)
    task(closure, 0, units, softmaxRtAllocateTemporary(call, scratchBytes));
}

/* An image has the number of buffers in 64 bytes, the buffers with offsets in
 * place of addresses, and their data. The call's status replaces that number,
 * and its temporaries start at `spare`. */
void runImage(int64_t *image, char *spare) {
  unused = spare;
  SoftmaxRtBuffer *buffers = (SoftmaxRtBuffer *)(image + 8);
  for (int64_t number = 0; number < *image; ++number)
    buffers[number].data = (char *)image + (intptr_t)buffers[number].data;
  static SoftmaxRtCall call;
  entry(&call, buffers);
  *image = call.failed;
}
