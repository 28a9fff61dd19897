// An object for one chip runs on every later one, which may have smaller
// clusters and less shared memory.
// DEFINE: %{compile} = softmax-compile %S/Inputs/long-rows.mlir --target=cuda
// DEFINE: %{run} = env LD_LIBRARY_PATH=%t %t/run
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: ln -s %lib/libsoftmax-cuda-sim.so libcuda.so.1
// RUN: %{compile} --entry=any -o any.o
// RUN: %{compile} --entry=pair -o pair.o --chip=sm_80
// RUN: %cc %s any.o pair.o %libruntime -o run
// RUN: %{run} sm_80 && %{run} sm_86 && %{run} sm_89
// RUN: %{run} sm_90 && %{run} sm_100 && %{run} sm_120

// A pinned field need only suit the chip that is named.
// RUN: %{compile} --entry=pair -o pair.o --schedule="cluster = 16"
// RUN: %cc %s any.o pair.o %libruntime -o run && %{run} sm_90
// RUN: not %{run} sm_120 2>&1 | FileCheck %s
// CHECK: needs clusters of 16 blocks, but Simulated RTX 5090 allows at most 8

#include "softmax/Streams.h"

// NOLINTBEGIN(readability-identifier-naming): softmax-compile names these.
int any_run(const float *x, int64_t rows, int64_t length, float *y,
            void *stream);
int pair_run(const float *x, int64_t rows, const float *bias, int64_t biasRows,
             float *y, void *stream);
const char *any_error(void);
// NOLINTEND(readability-identifier-naming)

#define softmaxGetError any_error
#include "../CAPI/Inputs/common.h"

enum { ROWS = 9, SHORT = 30000, LONG = 140001, COUNT = ROWS * SHORT };

int main(int count, char **arguments) {
  static float input[COUNT], zeros[COUNT], output[COUNT];
  EXPECT(count == 2 && setenv("CUDA_SIM_CHIP", arguments[1], 1) == 0);
  SoftmaxRtCall call = {0};
  softmaxRtOpenDevice(&call, NULL, 0);
  float *x = softmaxRtAllocate(&call, sizeof(input));
  float *bias = softmaxRtAllocate(&call, sizeof(zeros));
  float *y = softmaxRtAllocate(&call, sizeof(output));
  fill(input, COUNT);
  softmaxRtCopyToDevice(&call, x, input, sizeof(input));
  softmaxRtCopyToDevice(&call, bias, zeros, sizeof(zeros));
  EXPECT(!call.failed);

  EXPECT_OK(pair_run(x, ROWS, bias, ROWS, y, NULL));
  softmaxRtCopyToHost(&call, output, y, sizeof(output));
  for (int first = 0; first < COUNT; first += SHORT)
    EXPECT(isSoftmax(output + first, input + first, SHORT, 1));

  if (softmaxRtGetDeviceInfo(call.device)->chip < 90)
    return 0;
  EXPECT_OK(any_run(x, 1, LONG, y, NULL));
  softmaxRtCopyToHost(&call, output, y, sizeof(output));
  EXPECT(isSoftmax(output, input, LONG, 1));
  return 0;
}
