/* Calls one program inside stream capture, and on two streams at once, through
 * the C API. The argument is the target. Exits 1 at the first wrong result. */
// RUN: %cc %s %libsoftmax -pthread -o %t && %t cuda-sim
// RUN: env CUDA_SIM_MEMORY_POOLS=0 %t cuda-sim
// RUN: %if cuda %{ %t cuda %}

#include "softmax/Streams.h"
#include "softmax/softmax.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 3, LENGTH = 9001, COUNT = ROWS * LENGTH, ROUNDS = 20 };

static const char source[] =
    "func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {\n"
    "  %y = softmax.softmax %x axis(1) : tensor<?x?xf32>\n"
    "  return %y : tensor<?x?xf32>\n"
    "}\n";

/* A stream with its own input and output. */
typedef struct Lane {
  SoftmaxProgram *program;
  SoftmaxRtCall call;
  unsigned seed;
  void *x, *y;
  float input[COUNT], output[COUNT];
} Lane;

static void require(int holds, const char *message) {
  if (holds)
    return;
  fprintf(stderr, "streams: %s\n", message);
  exit(1);
}

static Lane *openLane(SoftmaxProgram *program, unsigned seed) {
  Lane *lane = calloc(1, sizeof(Lane));
  lane->program = program;
  lane->seed = seed;
  softmaxRtInitCall(&lane->call, softmaxGetDevice(program), NULL);
  softmaxRtCreateStream(&lane->call);
  lane->x = softmaxRtAllocate(&lane->call, sizeof(lane->input));
  lane->y = softmaxRtAllocate(&lane->call, sizeof(lane->output));
  return lane;
}

static void closeLane(Lane *lane) {
  softmaxRtFree(&lane->call, lane->x);
  softmaxRtFree(&lane->call, lane->y);
  softmaxRtDestroyStream(&lane->call);
  require(!lane->call.failed, lane->call.error);
  free(lane);
}

/* Each fill has its own max, so that another's partial sums would show. */
static void fill(Lane *lane) {
  int shift = rand_r(&lane->seed) % 50;
  for (int i = 0; i < COUNT; ++i)
    lane->input[i] = (float)(shift + 8.0 * rand_r(&lane->seed) / RAND_MAX);
  softmaxRtCopyToDevice(&lane->call, lane->x, lane->input, sizeof(lane->input));
}

static void enqueue(Lane *lane) {
  int64_t shape[] = {ROWS, LENGTH};
  DLTensor x = {lane->x, {kDLCUDA, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
  DLTensor y = x;
  y.data = lane->y;
  SoftmaxStatus status =
      softmaxRun(lane->program, &x, 1, &y, 1, lane->call.stream);
  require(status == SOFTMAX_OK, softmaxGetError());
}

static void check(Lane *lane) {
  softmaxRtCopyToHost(&lane->call, lane->output, lane->y, sizeof(lane->output));
  require(!lane->call.failed, lane->call.error);
  for (int row = 0; row < COUNT; row += LENGTH) {
    double sum = 0;
    for (int i = row; i < row + LENGTH; ++i)
      sum += exp(lane->input[i]);
    /* No score is more than 8 from the max. */
    for (int i = row; i < row + LENGTH; ++i)
      require(fabs(lane->output[i] * sum / exp(lane->input[i]) - 1) <=
                  (32 + 2 * 8) * 0x1p-23,
              "a result is out of bounds");
  }
}

/* The capture holds the program's very first call, which compiles and loads. */
static void replayCapture(Lane *lane) {
  softmaxRtBeginCapture(&lane->call);
  enqueue(lane);
  SoftmaxRtGraph *graph = softmaxRtEndCapture(&lane->call);
  for (int replay = 0; replay < 3; ++replay) {
    fill(lane);
    softmaxRtTimeGraph(&lane->call, graph);
    check(lane);
  }
  softmaxRtDestroyGraph(&lane->call, graph);
}

/* Memory that is too small is passed over. Memory that a call has asked for is
 * used wherever it starts, and the simulator fails any access past its end. */
static void lendWorkspace(Lane *lane, int isNeeded) {
  SoftmaxRtWorkspace workspace = {lane->y, 1, 0};
  require(!softmaxRtSetWorkspace(&workspace), "a workspace was set already");
  fill(lane);
  enqueue(lane);
  check(lane);
  require(softmaxRtSetWorkspace(NULL) == &workspace, "it was lost");
  int64_t needed = workspace.needed;
  require((needed > 0) == isNeeded, "the workspace has the wrong size");
  if (!isNeeded)
    return;

  char *memory = softmaxRtAllocate(&lane->call, needed + 1);
  char *zeros = calloc(needed, 1), *after = calloc(needed, 1);
  softmaxRtCopyToDevice(&lane->call, memory + 1, zeros, needed);
  workspace = (SoftmaxRtWorkspace){memory + 1, needed, 0};
  softmaxRtSetWorkspace(&workspace);
  replayCapture(lane);
  replayCapture(lane);
  softmaxRtSetWorkspace(NULL);
  require(workspace.needed == needed, "a later call needed more");
  softmaxRtCopyToHost(&lane->call, after, memory + 1, needed);
  require(memcmp(zeros, after, needed) != 0, "the workspace was not used");
  softmaxRtFree(&lane->call, memory);
  free(zeros);
  free(after);
}

static void *callRepeatedly(void *lane) {
  for (int round = 0; round < ROUNDS; ++round) {
    fill(lane);
    enqueue(lane);
    check(lane);
  }
  return NULL;
}

int main(int count, char **arguments) {
  require(count == 2, "usage: streams cuda|cuda-sim");
  /* The second has a workspace, and a launch for each sweep. */
  const char *schedules[] = {"splits = 1", "splits = 5"};
  for (int number = 0; number < 2; ++number) {
    SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
    options.target = arguments[1];
    options.schedule = schedules[number];
    SoftmaxProgram *program;
    SoftmaxStatus status =
        softmaxCompile(source, strlen(source), &options, &program);
    require(status == SOFTMAX_OK, softmaxGetError());

    Lane *first = openLane(program, 1), *second = openLane(program, 2);
    replayCapture(first);
    lendWorkspace(first, number);
    pthread_t thread;
    require(!pthread_create(&thread, NULL, callRepeatedly, second),
            "cannot start a thread");
    callRepeatedly(first);
    pthread_join(thread, NULL);
    closeLane(first);
    closeLane(second);
    softmaxFree(program);
  }
  return 0;
}
