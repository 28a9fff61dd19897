/* Puts a compiled kernel behind the signature of a hand-written softmax, and
 * times both. `weight`, `bias` and `eps` are part of that signature, unused. */

#include "kernel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void Softmax(float *out, float *x, float *weight, float *bias,
                     float eps, int B, int T, int C);

void softmax_by_hand(float *out, float *x, float *weight, float *bias,
                     float eps, int B, int T, int C) {
  for (long row = 0; row < (long)B * T; ++row, x += C, out += C) {
    float max = -INFINITY, sum = 0;
    for (int c = 0; c < C; ++c)
      max = x[c] > max ? x[c] : max;
    for (int c = 0; c < C; ++c)
      sum += out[c] = expf(x[c] - max);
    for (int c = 0; c < C; ++c)
      out[c] /= sum;
  }
}

void softmax(float *out, float *x, float *weight, float *bias, float eps, int B,
             int T, int C) {
  if (kernel_run(x, B, T, C, out) != 0) {
    fprintf(stderr, "softmax: %s\n", kernel_error());
    exit(1);
  }
}

enum { kB = 2, kT = 32, kC = 50257, kCount = kB * kT * kC, kRepeats = 10 };
static float x[kCount], byHand[kCount], compiled[kCount];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

static double bestMilliseconds(Softmax *function, float *out) {
  double best = INFINITY;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    double start = now();
    function(out, x, NULL, NULL, 0, kB, kT, kC);
    best = fmin(best, now() - start);
  }
  return best;
}

int main(void) {
  for (int i = 0; i < kCount; ++i)
    x[i] = 10 * (float)rand() / (float)RAND_MAX;
  printf("by hand:  %.2f ms\n", bestMilliseconds(softmax_by_hand, byHand));
  printf("compiled: %.2f ms\n", bestMilliseconds(softmax, compiled));

  /* The hand-written sum drifts over so long a row. */
  for (int i = 0; i < kCount; ++i)
    if (!(fabsf(compiled[i] - byHand[i]) <= 1e-4f * byHand[i])) {
      printf("element %d differs: %g and %g\n", i, byHand[i], compiled[i]);
      return 1;
    }
  printf("the results agree\n");
  return 0;
}
