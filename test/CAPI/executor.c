// A program's own parallel-for serves the JIT, and code compiled ahead of time.
// RUN: %cc %s %libsoftmax -pthread -o %t && %t

// RUN: rm -rf %t.d && mkdir %t.d
// RUN: softmax-compile %S/../AheadOfTime/Inputs/functions.mlir --entry=rows \
// RUN:   -o %t.d/rows.o --header=%t.d/rows.h
// RUN: %cc %s -DAHEAD_OF_TIME -I%t.d -I%root/include -I%root/runtime/include \
// RUN:   %t.d/rows.o -L%lib -lSoftmaxRuntime -lstdc++ -lm -pthread -o %t && %t

#ifdef AHEAD_OF_TIME
#include "rows.h"
#define softmaxGetError rows_error
#endif
#include "Inputs/common.h"

#include <pthread.h>

enum { kRows = 6, kLength = 70000, kMostThreads = 3 };
static float x[kRows * kLength], y[kRows * kLength];

struct Team {
  int32_t size, largestRequest;
};

struct Share {
  SoftmaxRtBody body;
  void *job;
  int32_t index;
};

static int32_t getSize(void *team) { return ((struct Team *)team)->size; }

static void *runShare(void *context) {
  struct Share *share = context;
  share->body(share->job, share->index);
  return NULL;
}

static void runOnNewThreads(void *context, int32_t count, SoftmaxRtBody body,
                            void *job) {
  struct Team *team = context;
  pthread_t threads[kMostThreads];
  struct Share shares[kMostThreads];
  EXPECT(count <= team->size);
  if (count > team->largestRequest)
    team->largestRequest = count;
  for (int32_t i = 0; i < count; ++i) {
    shares[i] = (struct Share){body, job, i};
    EXPECT(pthread_create(&threads[i], NULL, runShare, &shares[i]) == 0);
  }
  for (int32_t i = 0; i < count; ++i)
    pthread_join(threads[i], NULL);
}

static void runAndCheck(int64_t rows) {
  memset(y, 0, sizeof(y));
#ifdef AHEAD_OF_TIME
  EXPECT_OK(rows_run(x, rows, kLength, y));
#else
  static SoftmaxProgram *program;
  if (!program)
    program = compile(kSoftmax, NULL);
  int64_t shape[] = {rows, kLength};
  DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, shape);
  EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, NULL));
#endif
  for (int64_t row = 0; row < rows; ++row)
    EXPECT(isSoftmax(y + row * kLength, x + row * kLength, kLength, 1));
}

int main(void) {
  fill(x, kRows * kLength);
  struct Team team = {1, 0};
  SoftmaxRtExecutor executor = {getSize, runOnNewThreads, &team};
  softmaxRtSetExecutor(&executor);
  runAndCheck(1);
  runAndCheck(kRows);
  EXPECT(team.largestRequest == 0);

#ifndef AHEAD_OF_TIME
  // The same call is scheduled anew for the new count, and its row is split.
  team.size = 2;
  runAndCheck(1);
  EXPECT(team.largestRequest == 2);
#endif

  team.size = kMostThreads;
  runAndCheck(kRows);
  EXPECT(team.largestRequest == kMostThreads);
  return 0;
}
