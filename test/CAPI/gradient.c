// RUN: %cc %s %libsoftmax -o %t && %t

#include "Inputs/common.h"

int main(void) {
  SoftmaxProgram *program = compile(kSoftmax, NULL);
  EXPECT(strcmp(softmaxGetWarnings(program), "") == 0);
  EXPECT(strstr(softmaxGetRemarks(program), "remark: sweeps along axis 1"));

  char *source;
  EXPECT_OK(softmaxDifferentiate(program, NULL, 0, NULL, 0,
                                 SOFTMAX_GRADIENT_RECOMPUTE, &source));
  SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
  options.entry = "rows_backward";
  SoftmaxProgram *backward = compile(source, &options);
  softmaxFreeText(source);

  // For two equal scores, p * (1 - p) is a quarter.
  float x[] = {7, 7}, cotangent[] = {1, 0}, gradient[2];
  int64_t shape[] = {1, 2};
  DLTensor in[] = {tensorOf(x, 2, shape), tensorOf(cotangent, 2, shape)};
  DLTensor out = tensorOf(gradient, 2, shape);
  EXPECT_OK(softmaxRun(backward, in, 2, &out, 1, NULL));
  EXPECT(gradient[0] == 0.25F && gradient[1] == -0.25F);
  softmaxFree(backward);
  softmaxFree(program);
  return 0;
}
