// Each tool warns, and goes on.
// RUN: softmax-opt %s --softmax-stabilize 2>&1 | FileCheck %s
// RUN: softmax-run %s --input=2xf32=0,0 2>&1 | FileCheck %s --check-prefixes=CHECK,RESULT
// RUN: softmax-compile %s -o %t.o --header=%t.h 2>&1 | FileCheck %s

func.func @total(%X: tensor<2xf32>) -> tensor<f32> {
  %n = arith.constant 2 : index
  %Y = tensor.empty() : tensor<f32>
  %y = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<2xf32>) outs(%Y[] : tensor<f32>) {
    %e = math.exp %x : f32
    // CHECK: warnings.mlir:[[@LINE+1]]:10: warning: shift declined: this sum of exponentials may overflow
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %y : tensor<f32>
}
// RESULT: {{^}}2{{$}}
