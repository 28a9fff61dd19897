/* What the tests of the C API share. */

#ifndef SOFTMAX_TEST_COMMON_H
#define SOFTMAX_TEST_COMMON_H

#include "softmax/softmax.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                      \
  ((condition) ? (void)0                                                       \
               : (fprintf(stderr, "line %d: %s is false; last error: %s\n",    \
                          __LINE__, #condition, softmaxGetError()),            \
                  exit(1)))
#define EXPECT_OK(call) EXPECT((call) == SOFTMAX_OK)
#define EXPECT_ERROR(call, status, text)                                       \
  EXPECT((call) == (status) && strstr(softmaxGetError(), text))

static const char kSoftmax[] =
    "func.func @rows(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {\n"
    "  %y = softmax.softmax %x axis(1) : tensor<?x?xf32>\n"
    "  return %y : tensor<?x?xf32>\n"
    "}\n";

static inline SoftmaxProgram *compile(const char *source,
                                      const SoftmaxOptions *options) {
  SoftmaxProgram *program;
  EXPECT_OK(softmaxCompile(source, strlen(source), options, &program));
  return program;
}

/* Dense f32 on the CPU. */
static inline DLTensor tensorOf(void *data, int rank, int64_t *shape) {
  DLTensor tensor = {data,  {kDLCPU, 0}, rank, {kDLFloat, 32, 1},
                     shape, NULL,        0};
  return tensor;
}

static inline void fill(float *x, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    x[i] = (float)(3 * sin(7.0 * (double)i));
}

/* Whether the dense row `y` is the softmax of a row of `fill`'s values. */
static inline int isSoftmax(const float *y, const float *x, int64_t length,
                            int64_t step) {
  double sum = 0;
  for (int64_t j = 0; j < length; ++j)
    sum += exp(x[j * step]);
  for (int64_t j = 0; j < length; ++j)
    if (!(fabs(y[j] / (exp(x[j * step]) / sum) - 1) <= 44 * ldexp(1, -23)))
      return 0;
  return 1;
}

#endif /* SOFTMAX_TEST_COMMON_H */
