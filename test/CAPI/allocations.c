// What allocates, what compiles, and what happens when memory runs out.
// UNSUPPORTED: sanitizer
// RUN: %cc %s %libsoftmax -o %t && %t

#include "Inputs/common.h"

#include <limits.h>

void *__libc_malloc(size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);
static _Thread_local long allocations, failAt = LONG_MAX;

void *malloc(size_t bytes) {
  ++allocations;
  return __libc_malloc(bytes);
}

/* Fails once. LLVM's containers grow by this, and unlike some uses of malloc
 * in MLIR they check the result. */
void *aligned_alloc(size_t alignment, size_t bytes) {
  if (++allocations < failAt)
    return __libc_memalign(alignment, bytes);
  failAt = LONG_MAX;
  return NULL;
}

enum { kLongest = 5000 };
static float x[kLongest], y[kLongest];

static SoftmaxStatus run(SoftmaxProgram *program, int64_t length) {
  int64_t shape[] = {1, length};
  DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, shape);
  SoftmaxType result;
  SoftmaxStatus status = softmaxInferResults(program, &in, 1, &result, 1);
  return status ? status : softmaxRun(program, &in, 1, &out, 1, NULL);
}

static int countCompilations(SoftmaxProgram *program, int64_t length) {
  int64_t shape[] = {1, length};
  DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, shape);
  char *json;
  EXPECT_OK(softmaxGetStats(program, &in, 1, &out, 1, &json));
  int count = atoi(strchr(strstr(json, "\"compilations\""), ':') + 1);
  softmaxFreeText(json);
  return count;
}

static void testGrowingRow(SoftmaxProgram *program) {
  for (int64_t length = 1; length <= kLongest; ++length) {
    EXPECT_OK(run(program, length));
    EXPECT(length % 97 != 0 || isSoftmax(y, x, length, 1));
  }
  int count = countCompilations(program, kLongest);
  printf("%d compilations\n", count);
  EXPECT(count >= 1 && count <= 8);
}

static void testWarmCall(SoftmaxProgram *program) {
  EXPECT_OK(run(program, 10));
  EXPECT_OK(run(program, 3000));
  long before = allocations;
  EXPECT(before > 0);
  EXPECT_OK(run(program, 10));
  EXPECT_OK(run(program, 3000));
  EXPECT(allocations == before);
}

static void testRunningOut(void) {
  SoftmaxProgram *program;
  failAt = allocations + 1000;
  EXPECT_ERROR(softmaxCompile(kSoftmax, strlen(kSoftmax), NULL, &program),
               SOFTMAX_OUT_OF_MEMORY, "out of memory");

  program = compile(kSoftmax, NULL);
  EXPECT_OK(run(program, 10));
  failAt = allocations + 5000;
  EXPECT_ERROR(run(program, kLongest - 1), SOFTMAX_OUT_OF_MEMORY, "memory");
  EXPECT_ERROR(run(program, kLongest - 1), SOFTMAX_INVALID_PROGRAM, "again");
  EXPECT_OK(run(program, 10));
  softmaxFree(program);

  program = compile(kSoftmax, NULL);
  EXPECT_OK(run(program, kLongest - 1));
  EXPECT(isSoftmax(y, x, kLongest - 1, 1));
  softmaxFree(program);
}

int main(void) {
  fill(x, kLongest);
  SoftmaxProgram *program = compile(kSoftmax, NULL);
  testGrowingRow(program);
  testWarmCall(program);
  softmaxFree(program);
  testRunningOut();
  return 0;
}
