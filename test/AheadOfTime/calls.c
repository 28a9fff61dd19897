// One object serves every size and alignment, with only the runtime beside it.
// DEFINE: %{compile} = softmax-compile %S/Inputs/functions.mlir
// DEFINE: %{link} = %cc %s -I%t %t/rows.o %t/tanh.o %libruntime -o %t/calls
// RUN: rm -rf %t && mkdir %t

// RUN: %{compile} --entry=rows -o %t/rows.o --header=%t/rows.h
// RUN: %{compile} --entry=tanh -o %t/tanh.o --header=%t/tanh.h --cpu=native
// RUN: %{link} && %t/calls

// RUN: %{compile} --entry=rows -o %t/rows.o --header=%t/rows.h --target=cuda
// RUN: %{compile} --entry=tanh -o %t/tanh.o --header=%t/tanh.h --target=cuda \
// RUN:   --chip=sm_80
// RUN: ln -s %lib/libsoftmax-cuda-sim.so %t/libcuda.so.1
// RUN: %{link} -DCUDA && env LD_LIBRARY_PATH=%t %t/calls

#include "rows.h"
#include "softmax/Streams.h"
#include "tanh.h"

#define softmaxGetError rows_error
#include "../CAPI/Inputs/common.h"

static SoftmaxRtCall call;

#ifdef CUDA
#define STREAM , call.stream
#define upload(...) softmaxRtCopyToDevice(&call, __VA_ARGS__)
#define download(...) softmaxRtCopyToHost(&call, __VA_ARGS__)
#else
#define STREAM
#define upload memcpy
#define download memcpy
#endif

static void checkRows(int64_t rows, int64_t length, int offset, int inPlace) {
  int64_t count = rows * length, bytes = count * (int64_t)sizeof(float);
  float *x = malloc(bytes), *y = malloc(bytes);
  float *in = softmaxRtAllocate(&call, bytes + 4 * offset);
  float *out = inPlace ? in + offset : softmaxRtAllocate(&call, bytes);
  fill(x, count);
  upload(in + offset, x, bytes);
  EXPECT_OK(rows_run(in + offset, rows, length, out STREAM));
  download(y, out, bytes);
  EXPECT(!call.failed);
  for (int64_t row = 0; row < rows; ++row)
    EXPECT(isSoftmax(y + row * length, x + row * length, length, 1));
  softmaxRtFree(&call, in);
  softmaxRtFree(&call, inPlace ? NULL : out);
  free(x);
  free(y);
}

static void testSizes(void) {
  const int64_t lengths[] = {1,    7,     64,    65,    385,   1024,
                             4099, 16384, 50257, 70000, 270001};
  for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); ++i) {
    checkRows(lengths[i] < 70000 ? 9 : 1, lengths[i], 0, 0);
    checkRows(2, lengths[i], 1, 0);
    checkRows(1, lengths[i], 3, 1);
  }
  EXPECT_OK(rows_run(NULL, 3, 0, NULL STREAM));
}

static void testMisuse(float *x) {
  EXPECT_ERROR(rows_run(x, 2, 3, x + 1 STREAM), SOFTMAX_INVALID_ARGUMENT,
               "result 1 overlaps argument 1");
  EXPECT_ERROR(rows_run(NULL, 2, 3, x STREAM), SOFTMAX_INVALID_ARGUMENT,
               "argument 1 is null");
  EXPECT_ERROR(rows_run(x, -2, 3, x STREAM), SOFTMAX_INVALID_ARGUMENT,
               "argument 1 has a negative size");
  EXPECT_ERROR(rows_run(x, INT64_MAX, 3, x STREAM), SOFTMAX_INVALID_ARGUMENT,
               "limit of 2^40");
}

static void testScalarsAndResults(float *x) {
  int64_t first[2], second[1];
  EXPECT_OK(tanh_result_sizes(2, 3, 3, 5, first, second));
  EXPECT(first[0] == 3 && first[1] == 2 && second[0] == 5);
  EXPECT_ERROR(tanh_result_sizes(2, 3, 4, 5, NULL, NULL),
               SOFTMAX_INVALID_ARGUMENT, "4");
  EXPECT(tanh_result_sizes(2, 3, 3, -1, NULL, NULL) ==
         SOFTMAX_INVALID_ARGUMENT);

  float values[] = {1, 2, 3, 4, 5, 6, 10, 20, 30}, y[6];
  float expected[] = {12, 18, 24, 30, 36, 42};
  float *bias = x + 6, *out = x + 9;
  int8_t *counts = (int8_t *)(x + 15), z[5];
  upload(x, values, sizeof(values));
  EXPECT_OK(tanh_run(x, 2, 3, 2, bias, 3, 5, out, counts STREAM));
  download(y, out, sizeof(y));
  download(z, counts, sizeof(z));
  EXPECT(memcmp(y, expected, sizeof(y)) == 0 && z[0] == 0 && z[4] == 4);
  EXPECT_ERROR(tanh_run(x, 2, 3, 2, bias, 3, 5, x, counts STREAM),
               SOFTMAX_INVALID_ARGUMENT, "cannot compute in place");
  EXPECT_ERROR(tanh_run(x, 2, 3, 2, bias, 3, 5, out, (int8_t *)out STREAM),
               SOFTMAX_INVALID_ARGUMENT, "result 2 overlaps result 1");
}

int main(void) {
#ifdef CUDA
  softmaxRtOpenDevice(&call, NULL, 0);
  softmaxRtCreateStream(&call);
#endif
  float *memory = softmaxRtAllocate(&call, 32 * sizeof(float));
  testSizes();
  testMisuse(memory);
  testScalarsAndResults(memory);
  softmaxRtFree(&call, memory);
  return 0;
}
