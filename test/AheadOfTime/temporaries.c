// A temporary that is too large is an error, and ordinary ones cost nothing.
// DEFINE: %{compile} = softmax-compile %S/Inputs/square.mlir -o %t/square.o
// DEFINE: %{link} = %cc %s -I%t %t/square.o %libruntime -o %t/square
// RUN: rm -rf %t && mkdir %t
// RUN: %{compile} --header=%t/square.h && %{link} && %t/square

// RUN: not softmax-run %S/Inputs/square.mlir --input=index=4294967296 \
// RUN:   --input=1xf32=1 2>&1 | FileCheck %s
// CHECK: 'tensor.empty': 4294967296 times 4294967296 elements are over the

// RUN: softmax-compile %examples/softmax.mlir -o %t/softmax.o
// RUN: softmax-compile %examples/attention.mlir -o %t/attention.o
// RUN: not grep tensor.empty %t/softmax.o %t/attention.o

#include "square.h"

#define softmaxGetError square_error
#include "../CAPI/Inputs/common.h"

int main(void) {
  float x[] = {2, 2}, y;
  EXPECT_OK(square_run(3, x, 2, &y));
  EXPECT(y == 512 * 16);
  EXPECT_ERROR(square_run(INT64_C(1) << 32, x, 2, &y), SOFTMAX_INVALID_ARGUMENT,
               "4294967296 times 4294967296 elements");
  EXPECT_ERROR(square_run(-3, x, 2, &y), SOFTMAX_INVALID_ARGUMENT, "-3");
  EXPECT_ERROR(square_result_sizes(3, INT64_C(1) << 33, NULL),
               SOFTMAX_INVALID_ARGUMENT, "8589934592 times 8589934592");
  return 0;
}
