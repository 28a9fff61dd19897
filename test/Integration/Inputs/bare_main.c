/* Calls a compiled function on AArch64 Linux, with no C library and on one
 * thread. Standard input holds the number of buffers in 64 bytes, the buffers
 * with offsets in place of addresses, and their data. All of it is written back
 * after the call. */

#include "softmax/Runtime.h"

#include <stddef.h>

enum { SYSTEM_READ = 63, SYSTEM_WRITE = 64, SYSTEM_EXIT = 93 };

static _Alignas(64) char memory[1 << 26];
static int64_t used;

void entry(SoftmaxRtCall *call, const SoftmaxRtBuffer *buffers);
int64_t callSystem(int64_t first, const void *second, int64_t third,
                   int64_t number);
__asm__("callSystem: mov x8, x3; svc 0; ret");

void *memset(void *to, int byte, size_t count) {
  for (size_t at = 0; at < count; ++at)
    ((char *)to)[at] = (char)byte;
  return to;
}

void *softmaxRtAllocateTemporary(SoftmaxRtCall *call, int64_t bytes) {
  used = (used + 63) / 64 * 64 + bytes;
  return memory + used - bytes;
}

void softmaxRtFreeTemporary(SoftmaxRtCall *call, void *unused) {}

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

void start(void) {
  for (int64_t got = 1; got > 0; used += got)
    got = callSystem(0, memory + used, (int64_t)sizeof(memory) - used,
                     SYSTEM_READ);
  int64_t size = used;
  SoftmaxRtBuffer *buffers = (SoftmaxRtBuffer *)(memory + 64);
  for (int64_t number = 0; number < *(int64_t *)memory; ++number)
    buffers[number].data = memory + (intptr_t)buffers[number].data;

  static SoftmaxRtCall call;
  entry(&call, buffers);
  for (int64_t put = 0, last = 1; put < size && last > 0; put += last)
    last = callSystem(1, memory + put, size - put, SYSTEM_WRITE);
  callSystem(call.failed, NULL, 0, SYSTEM_EXIT);
}
