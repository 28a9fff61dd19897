/* Another library's graph capture, in the strictest mode, survives the very
 * first call of the process, and calls on other threads. The arguments are the
 * target and its driver. */
// DEFINE: %{simulate} = %t cuda-sim %lib/libsoftmax-cuda-sim.so
// RUN: %cc %s %libsoftmax -pthread -ldl -o %t && %{simulate}
// RUN: env CUDA_SIM_MEMORY_POOLS=0 %{simulate}
// RUN: %if cuda %{ %t cuda libcuda.so.1 %}

#include "Inputs/common.h"
#include "softmax/Streams.h"

#include <dlfcn.h>
#include <pthread.h>

enum { LENGTH = 9001, BYTES = LENGTH * sizeof(float), GLOBAL_MODE = 0 };

static const char *target;
static void *driver;
static float input[LENGTH];

/* Each driver function that is called here takes at most four words. */
static void callDriver(const char *name, const uintptr_t words[4]) {
  int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
  *(void **)&function = dlsym(driver, name);
  int status = function ? function(words[0], words[1], words[2], words[3]) : -1;
  if (status != 0)
    fprintf(stderr, "%s gave %d\n", name, status);
  EXPECT(status == 0);
}
#define DRIVER(name, ...) callDriver(#name, (uintptr_t[4]){__VA_ARGS__})
#define WORD(pointer) ((uintptr_t)(pointer))

/* Splits need a workspace. Each count of them is another module to load. */
static SoftmaxProgram *compileSplit(const char *schedule) {
  SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
  options.target = target;
  options.schedule = schedule;
  return compile(kSoftmax, &options);
}

static void enqueue(SoftmaxProgram *program, void *x, void *y, void *stream) {
  int64_t shape[] = {1, LENGTH};
  DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, shape);
  in.device.device_type = out.device.device_type = kDLCUDA;
  EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, stream));
}

static void *runOnOwnStream(void *unused) {
  static float output[LENGTH];
  SoftmaxProgram *program = compileSplit("splits = 3");
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, softmaxGetDevice(program), NULL);
  softmaxRtCreateStream(&call);
  void *x = softmaxRtAllocate(&call, BYTES);
  softmaxRtCopyToDevice(&call, x, input, BYTES);
  enqueue(program, x, x, call.stream);
  softmaxRtCopyToHost(&call, output, x, BYTES);
  softmaxRtFree(&call, x);
  softmaxRtDestroyStream(&call);
  fputs(call.error, stderr);
  EXPECT(!call.failed && isSoftmax(output, input, LENGTH, 1));
  softmaxFree(program);
  return unused;
}

int main(int count, char **arguments) {
  static float output[LENGTH];
  EXPECT(count == 3 && (driver = dlopen(arguments[2], RTLD_NOW)));
  target = arguments[1];
  fill(input, LENGTH);

  void *context, *stream, *x, *y, *graph, *runnable;
  DRIVER(cuInit, 0);
  DRIVER(cuDevicePrimaryCtxRetain, WORD(&context), 0);
  DRIVER(cuCtxSetCurrent, WORD(context));
  DRIVER(cuStreamCreate, WORD(&stream), 0);
  DRIVER(cuMemAlloc_v2, WORD(&x), BYTES);
  DRIVER(cuMemAlloc_v2, WORD(&y), BYTES);

  DRIVER(cuStreamBeginCapture_v2, WORD(stream), GLOBAL_MODE);
  SoftmaxProgram *program = compileSplit("splits = 5");
  enqueue(program, x, y, stream);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, runOnOwnStream, NULL) == 0);
  pthread_join(thread, NULL);
  DRIVER(cuStreamEndCapture, WORD(stream), WORD(&graph));

  int mode = GLOBAL_MODE;
  DRIVER(cuThreadExchangeStreamCaptureMode, WORD(&mode));
  EXPECT(mode == GLOBAL_MODE);

  DRIVER(cuGraphInstantiateWithFlags, WORD(&runnable), WORD(graph), 0);
  for (int replay = 0; replay < 2; ++replay) {
    input[replay] = 2.5F;
    DRIVER(cuMemcpyHtoD_v2, WORD(x), WORD(input), BYTES);
    DRIVER(cuGraphLaunch, WORD(runnable), WORD(stream));
    DRIVER(cuMemcpyDtoH_v2, WORD(output), WORD(y), BYTES);
    EXPECT(isSoftmax(output, input, LENGTH, 1));
  }
  softmaxFree(program);
  return 0;
}
