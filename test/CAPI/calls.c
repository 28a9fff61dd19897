// Calls that succeed. The header serves C99 and C++ alike.
// RUN: %cc -std=c99 %s %libsoftmax -o %t && %t
// RUN: %cxx -x c++ -Wall -Wextra -pedantic -Werror %s %libsoftmax -o %t && %t

#include "Inputs/common.h"
#include "softmax/Streams.h"

static void testDenseAndStrided(void) {
  SoftmaxProgram *program = compile(kSoftmax, NULL);
  float x[1 + 5 * 37], y[5 * 37];
  int64_t shape[] = {5, 37};
  fill(x, 1 + 5 * 37);
  DLTensor in = tensorOf(x, 2, shape), out = tensorOf(y, 2, shape);
  EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, NULL));
  EXPECT(isSoftmax(y + 4 * 37, x + 4 * 37, 37, 1));

  int64_t transposed[] = {1, 5};
  in.strides = transposed;
  in.byte_offset = sizeof(float);
  EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, NULL));
  EXPECT(isSoftmax(y + 2 * 37, x + 1 + 2, 37, 5));

  int64_t reversedAndBroadcast[] = {0, -1};
  in.strides = reversedAndBroadcast;
  in.byte_offset = 36 * sizeof(float);
  EXPECT_OK(softmaxRun(program, &in, 1, &out, 1, NULL));
  EXPECT(isSoftmax(y + 3 * 37, x + 36, 37, -1));

  memcpy(y, x, sizeof(y));
  EXPECT_OK(softmaxRun(program, &out, 1, &out, 1, NULL));
  EXPECT(isSoftmax(y + 37, x + 37, 37, 1));

  int64_t empty[] = {3, 0};
  in = tensorOf(NULL, 2, empty);
  EXPECT_OK(softmaxRun(program, &in, 1, &in, 1, NULL));
  softmaxFree(program);
}

static const char kMixed[] =
    "func.func @mixed(%x: tensor<?xbf16>, %keep: tensor<?xi1>, %scale: bf16,\n"
    "                 %n: i32) -> tensor<?xbf16> {\n"
    "  %size = arith.index_cast %n : i32 to index\n"
    "  %y = tensor.empty(%size) : tensor<?xbf16>\n"
    "  %r = softmax.kernel (%j < %size)\n"
    "      ins(%a = %x[%j] : tensor<?xbf16>, %k = %keep[%j] : tensor<?xi1>)\n"
    "      outs(%y[%j] : tensor<?xbf16>) {\n"
    "    %scaled = arith.mulf %a, %scale : bf16\n"
    "    %chosen = arith.select %k, %scaled, %a : bf16\n"
    "    softmax.yield %chosen : bf16\n"
    "  }\n"
    "  return %r : tensor<?xbf16>\n"
    "}\n";

static void testTypesAndScalars(void) {
  SoftmaxProgram *program = compile(kMixed, NULL);
  const SoftmaxSignature *signature = softmaxGetSignature(program);
  const SoftmaxType *types = signature->arguments;
  EXPECT(strcmp(signature->name, "mixed") == 0);
  EXPECT(signature->numArguments == 4 && signature->numResults == 1);
  EXPECT(types[0].dtype.code == kDLBfloat && types[0].dtype.bits == 16);
  EXPECT(types[1].dtype.code == 6 && types[1].dtype.bits == 8);
  EXPECT(types[1].rank == 1 && types[1].shape[0] == SOFTMAX_DYNAMIC);
  EXPECT(!types[1].isScalar && types[2].isScalar);

  uint16_t x[] = {0x3F80, 0x4000}, y[2], half = 0x3F00; // 1, 2 and 0.5
  uint8_t keep[] = {0, 1};
  int32_t n = 2;
  int64_t shape[] = {2};
  DLTensor in[] = {tensorOf(x, 1, shape), tensorOf(keep, 1, shape),
                   tensorOf(&half, 0, NULL), tensorOf(&n, 0, NULL)};
  for (int i = 0; i < 4; ++i)
    in[i].dtype = types[i].dtype;
  SoftmaxType result;
  EXPECT_OK(softmaxInferResults(program, in, 4, &result, 1));
  EXPECT(result.rank == 1 && result.shape[0] == 2);
  DLTensor out = tensorOf(y, 1, result.shape);
  out.dtype = result.dtype;
  EXPECT_OK(softmaxRun(program, in, 4, &out, 1, NULL));
  EXPECT(y[0] == 0x3F80 && y[1] == 0x3F80);

  double four = 4;
  int64_t wide = 2;
  in[2].data = &four;
  in[2].dtype.code = kDLFloat;
  in[3].data = &wide;
  in[2].dtype.bits = in[3].dtype.bits = 64;
  EXPECT_OK(softmaxRun(program, in, 4, &out, 1, NULL));
  EXPECT(y[0] == 0x3F80 && y[1] == 0x4100);
  wide = 3;
  EXPECT(softmaxRun(program, in, 4, &out, 1, NULL) == SOFTMAX_INVALID_ARGUMENT);
  wide = 0x100000002;
  EXPECT_ERROR(softmaxRun(program, in, 4, &out, 1, NULL),
               SOFTMAX_INVALID_ARGUMENT,
               "argument 4 is 4294967298, which an i32 cannot hold");
  softmaxFree(program);
}

static void testOptionsAndReports(void) {
  SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
  options.form = "safe";
  options.schedule = "width = 4";
  SoftmaxProgram *program = compile(kSoftmax, &options);
  float x[40];
  int64_t shape[] = {1, 40};
  DLTensor tensor = tensorOf(x, 2, shape);
  char *text;
  EXPECT_OK(softmaxGetStats(program, &tensor, 1, &tensor, 1, &text));
  EXPECT(strstr(text, "\"form\":\"safe\",\"sweeps\":3,"));
  EXPECT(strstr(text, "width = 4") && strstr(text, "\"compilations\":1"));
  softmaxFreeText(text);
  EXPECT_OK(softmaxEmit(program, "expand", NULL, 0, &text));
  EXPECT(strstr(text, "softmax.reduce max"));
  softmaxFreeText(text);
  tensor.data = NULL;
  EXPECT_OK(softmaxEmit(program, "llvm", &tensor, 1, &text));
  EXPECT(strstr(text, "<4 x float>"));
  softmaxFreeText(text);
  softmaxFree(program);

  int32_t cores = softmaxGetNumThreads();
  EXPECT_OK(softmaxSetNumThreads(cores + 1));
  EXPECT(softmaxGetNumThreads() == cores + 1);
  EXPECT_OK(softmaxSetNumThreads(0));
  EXPECT(softmaxGetNumThreads() == cores);
  int major, minor, patch;
  EXPECT(sscanf(softmaxGetVersion(), "%d.%d.%d", &major, &minor, &patch) == 3);
}

static void testSimulatedDevice(void) {
  SoftmaxOptions options = SOFTMAX_DEFAULT_OPTIONS;
  options.target = "cuda-sim";
  options.chip = "sm_80";
  SoftmaxProgram *program = compile(kSoftmax, &options);
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, softmaxGetDevice(program), NULL);
  EXPECT(softmaxRtGetDeviceInfo(call.device)->chip == 80);
  softmaxRtCreateStream(&call);

  float x[3 * 100], y[3 * 100];
  int64_t shape[] = {3, 100};
  fill(x, 3 * 100);
  DLTensor tensor = tensorOf(softmaxRtAllocate(&call, sizeof(x)), 2, shape);
  softmaxRtCopyToDevice(&call, tensor.data, x, sizeof(x));
  EXPECT_ERROR(softmaxRun(program, &tensor, 1, &tensor, 1, call.stream),
               SOFTMAX_INVALID_ARGUMENT,
               "argument 1 is on the CPU, but the program runs on cuda:0");
  tensor.device.device_type = kDLCUDA;
  tensor.device.device_id = 1;
  EXPECT_ERROR(softmaxRun(program, &tensor, 1, &tensor, 1, call.stream),
               SOFTMAX_INVALID_ARGUMENT, "is on cuda:1, but");
  tensor.device.device_id = 0;

  // Only work on the caller's stream is captured, and left for the replay.
  softmaxRtBeginCapture(&call);
  EXPECT_OK(softmaxRun(program, &tensor, 1, &tensor, 1, call.stream));
  SoftmaxRtGraph *graph = softmaxRtEndCapture(&call);
  softmaxRtCopyToHost(&call, y, tensor.data, sizeof(y));
  EXPECT(!call.failed && memcmp(x, y, sizeof(x)) == 0);
  softmaxRtTimeGraph(&call, graph);
  softmaxRtCopyToHost(&call, y, tensor.data, sizeof(y));
  EXPECT(!call.failed && isSoftmax(y + 200, x + 200, 100, 1));

  softmaxRtDestroyGraph(&call, graph);
  softmaxRtFree(&call, tensor.data);
  EXPECT_ERROR(softmaxRun(program, &tensor, 1, &tensor, 1, call.stream),
               SOFTMAX_DEVICE_ERROR, "CUDA_ERROR_ILLEGAL_ADDRESS");
  softmaxRtAllocate(&call, (int64_t)1 << 50);
  EXPECT(call.failed == SOFTMAX_OUT_OF_MEMORY);
  softmaxRtDestroyStream(&call);
  softmaxFree(program);
}

int main(void) {
  testDenseAndStrided();
  testTypesAndScalars();
  testOptionsAndReports();
  testSimulatedDevice();
  return 0;
}
