// Threads share a program while others compile, and the process forks.
// UNSUPPORTED: sanitizer
// RUN: %cc %s %libsoftmax -pthread -o %t && %t

#include "Inputs/common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kLongest = 60000 };

static SoftmaxProgram *shared;
static float x[2 * kLongest];
static atomic_bool isOver;

static void runAndCheck(SoftmaxProgram *program, int64_t length) {
  float *y = malloc(2 * length * sizeof(float));
  int64_t shape[] = {2, length};
  DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, shape);
  SoftmaxType result;
  EXPECT_OK(softmaxInferResults(program, &in, 1, &result, 1));
  EXPECT(result.shape[1] == length);
  EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, NULL));
  EXPECT(isSoftmax(y + length, x + length, length, 1));
  free(y);
}

/* More lengths than a program remembers, and an error that is its own. */
static void *call(void *number) {
  int32_t own = -1 - (int32_t)(intptr_t)number;
  char text[16];
  snprintf(text, sizeof(text), "is %d,", own);
  EXPECT(softmaxSetNumThreads(own) == SOFTMAX_INVALID_ARGUMENT);
  for (int64_t step = 0; step < 1500 || !isOver; ++step) {
    runAndCheck(shared, step % 500 ? 1 + (step * 7 - own) % 1499 : kLongest);
    if (step >= 1500)
      usleep(1000);
  }
  EXPECT(strstr(softmaxGetError(), text));
  return NULL;
}

static void *keepCompiling(void *unused) {
  while (!isOver) {
    SoftmaxProgram *own = compile(kSoftmax, NULL);
    runAndCheck(own, 100);
    softmaxFree(own);
  }
  return unused;
}

int main(void) {
  fill(x, 2 * kLongest);
  EXPECT_OK(softmaxSetNumThreads(2));
  shared = compile(kSoftmax, NULL);
  pthread_t threads[4];
  for (intptr_t i = 0; i < 4; ++i)
    pthread_create(&threads[i], NULL, i ? call : keepCompiling, (void *)i);

  for (int round = 0; round < 4; ++round) {
    usleep(20000);
    if (fork() == 0) {
      alarm(120); // A lock that was held across the fork would hang it.
      runAndCheck(shared, kLongest - 1);
      runAndCheck(compile(kSoftmax, NULL), 5);
      _exit(0);
    }
  }
  isOver = 1;
  for (int round = 0, status; round < 4; ++round)
    EXPECT(wait(&status) > 0 && status == 0);
  for (int i = 0; i < 4; ++i)
    pthread_join(threads[i], NULL);
  softmaxFree(shared);
  return 0;
}
