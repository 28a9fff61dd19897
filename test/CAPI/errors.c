// Each misuse gives a status and a message, and leaves the program usable.
// RUN: %cc %s %libsoftmax -o %t && %t

#include "Inputs/common.h"

static SoftmaxStatus tryCompile(const char *source, const void *options) {
  SoftmaxProgram *program = (SoftmaxProgram *)&program;
  SoftmaxStatus status =
      softmaxCompile(source, strlen(source), options, &program);
  EXPECT((status == SOFTMAX_OK) == (program != NULL));
  softmaxFree(program);
  return status;
}

#define EXPECT_BAD_OPTION(field, value, status, text)                          \
  do {                                                                         \
    SoftmaxOptions bad = SOFTMAX_DEFAULT_OPTIONS;                              \
    bad.field = value;                                                         \
    EXPECT_ERROR(tryCompile(kSoftmax, &bad), status, text);                    \
  } while (0)

static void testCompiling(void) {
  SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
  options.sourceName = "model.mlir";
  EXPECT_ERROR(tryCompile("\nfunc.func @f(", &options), SOFTMAX_INVALID_PROGRAM,
               "model.mlir:2:");
  EXPECT_ERROR(tryCompile("", NULL), SOFTMAX_INVALID_PROGRAM, "no public");
  EXPECT_ERROR(tryCompile("ML\xEFR\x01", NULL), SOFTMAX_INVALID_PROGRAM, "");
  EXPECT_ERROR(softmaxCompile(kSoftmax, 1, NULL, NULL),
               SOFTMAX_INVALID_ARGUMENT, "'program' is null");

  EXPECT_BAD_OPTION(entry, "other", SOFTMAX_INVALID_PROGRAM, "are rows");
  EXPECT_BAD_OPTION(target, "tpu", SOFTMAX_INVALID_ARGUMENT, "cuda-sim");
  EXPECT_BAD_OPTION(form, "quick", SOFTMAX_INVALID_ARGUMENT, "'quick'");
  EXPECT_BAD_OPTION(schedule, "a = 1", SOFTMAX_INVALID_ARGUMENT, "no field");
  EXPECT_BAD_OPTION(blockSize, -1, SOFTMAX_INVALID_ARGUMENT, "block size");
  EXPECT_BAD_OPTION(structSize, 0, SOFTMAX_INVALID_ARGUMENT, "structSize");

  options.target = "cuda-sim";
  options.device = 7;
  EXPECT_ERROR(tryCompile(kSoftmax, &options), SOFTMAX_DEVICE_ERROR,
               "CUDA_ERROR_INVALID_DEVICE");
  options.target = "cuda";
  options.device = 1 << 20;
  EXPECT_ERROR(tryCompile(kSoftmax, &options), SOFTMAX_DEVICE_ERROR, "CUDA");

  struct {
    SoftmaxOptions known;
    int64_t added;
  } newer = {SOFTMAX_DEFAULT_OPTIONS, 0};
  newer.known.structSize = sizeof(newer);
  EXPECT_OK(tryCompile(kSoftmax, &newer));
  newer.added = 1;
  EXPECT_ERROR(tryCompile(kSoftmax, &newer), SOFTMAX_INVALID_ARGUMENT, "newer");
  EXPECT_ERROR(softmaxSetNumThreads(-1), SOFTMAX_INVALID_ARGUMENT, "is -1");
}

#define EXPECT_BAD_CALL(change, text)                                          \
  do {                                                                         \
    int64_t shape[] = {2, 8}, other[] = {2, 8}, strides[] = {8, 1};            \
    DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, other);          \
    out.strides = strides;                                                     \
    EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, NULL));                     \
    change;                                                                    \
    EXPECT_ERROR(softmaxRun(program, &in, 1, &out, 1, NULL),                   \
                 SOFTMAX_INVALID_ARGUMENT, text);                              \
  } while (0)

static void testCalling(void) {
  SoftmaxProgram *program = compile(kSoftmax, NULL);
  float x[32] = {0}, y[32];
  EXPECT_BAD_CALL(in.ndim = 9, "argument 1 has rank 9, but must be ?x?xf32");
  EXPECT_BAD_CALL(in.dtype.bits = 64, "has elements of float64");
  EXPECT_BAD_CALL(out.dtype.lanes = 4, "result 1 has elements of float32x4");
  EXPECT_BAD_CALL(in.device.device_type = kDLCUDA, "is on cuda:0, but");
  EXPECT_BAD_CALL(in.data = NULL, "argument 1 is null");
  EXPECT_BAD_CALL(in.byte_offset = 2, "not aligned");
  EXPECT_BAD_CALL(in.shape = NULL, "null shape");
  EXPECT_BAD_CALL(shape[0] = -2, "negative size");
  EXPECT_BAD_CALL(shape[0] = shape[1] = INT64_MAX, "limit of 2^40");
  EXPECT_BAD_CALL(other[1] = 7, "has shape 2x7, but the result has 2x8");
  EXPECT_BAD_CALL(strides[0] = INT64_MIN, "past any memory");
  EXPECT_BAD_CALL(strides[0] = 4, "overlap its own");
  EXPECT_BAD_CALL(out.data = x + 1, "result 1 overlaps argument 1");

  char *text;
  EXPECT_ERROR(softmaxRun(program, NULL, 1, NULL, 1, NULL),
               SOFTMAX_INVALID_ARGUMENT, "has 1 argument, but was given 0");
  EXPECT_ERROR(softmaxRun(NULL, NULL, 0, NULL, 0, NULL),
               SOFTMAX_INVALID_ARGUMENT, "'program' is null");
  EXPECT_ERROR(softmaxInferResults(program, NULL, 0, NULL, 0),
               SOFTMAX_INVALID_ARGUMENT, "room for 0");
  EXPECT_ERROR(softmaxEmit(program, "binary", NULL, 0, &text),
               SOFTMAX_INVALID_ARGUMENT, "unknown stage");
  uint32_t second = 1;
  EXPECT_ERROR(softmaxDifferentiate(program, &second, 1, NULL, 0, 0, &text),
               SOFTMAX_INVALID_PROGRAM, "no argument of floats at position 1");
  EXPECT_ERROR(softmaxDifferentiate(program, NULL, 0, NULL, 0, 4, &text),
               SOFTMAX_INVALID_ARGUMENT, "not all known");
  EXPECT(!softmaxGetWarnings(NULL) && !softmaxGetRemarks(NULL));
  EXPECT(!text && !softmaxGetSignature(NULL) && !softmaxGetDevice(NULL));
  softmaxFree(program);
}

int main(void) {
  testCompiling();
  testCalling();
  return 0;
}
