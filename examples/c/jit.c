/* Compiles a function while the program runs, and calls it. */

#include <softmax/softmax.h>
#include <stdio.h>

static const char kSource[] =
    "func.func @rows(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {\n"
    "  %y = softmax.softmax %x axis(1) : tensor<?x?xf32>\n"
    "  return %y : tensor<?x?xf32>\n"
    "}\n";

int main(void) {
  float x[] = {1, 2, 3, 4}, y[4];
  int64_t shape[] = {1, 4};
  DLTensor in = {x, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
  DLTensor out = in;
  out.data = y;

  SoftmaxProgram *program;
  if (softmaxCompile(kSource, sizeof(kSource) - 1, NULL, &program) ||
      softmaxRun(program, &in, 1, &out, 1, NULL)) {
    fprintf(stderr, "%s\n", softmaxGetError());
    softmaxFree(program);
    return 1;
  }
  printf("%.4f %.4f %.4f %.4f\n", y[0], y[1], y[2], y[3]);
  softmaxFree(program);
  return 0;
}
