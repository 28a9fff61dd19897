// RUN: softmax-opt %s --softmax-check-shapes --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @two_arguments
// CHECK: softmax.require {{.*}}dimension 0 of argument 2 is {0}, but dimension 0 of argument 1 is {1}
// CHECK-NOT: softmax.require
// CHECK: softmax.kernel
func.func @two_arguments(%A: tensor<?xf32>, %B: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %A, %c0 : tensor<?xf32>
  %Y = tensor.empty(%n) : tensor<?xf32>
  %y = softmax.kernel (%i < %n) ins(%a = %A[%i] : tensor<?xf32>, %b = %B[%i] : tensor<?xf32>)
      outs(%Y[%i] : tensor<?xf32>) {
    %sum = arith.addf %a, %b : f32
    softmax.yield %sum : f32
  }
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @static
// CHECK-NOT: softmax.require
func.func @static(%A: tensor<4xf32>) -> tensor<4xf32> {
  %n = arith.constant 4 : index
  %y = softmax.kernel (%i < %n) ins(%a = %A[%i] : tensor<4xf32>) outs(%A[%i] : tensor<4xf32>) {
    softmax.yield %a : f32
  }
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @divisor_and_k
// CHECK: argument 3 is {0}, but an extent cannot be negative
// CHECK: a divisor must be positive
// CHECK: dimension 0 of argument 1 is {0}, but the extent of axis 0, over its divisor, is {1}
// CHECK: top_k has k = {0}, over the limit of {1}
// CHECK: top_k has k = {0}, but a row has only {1} values
func.func @divisor_and_k(%A: tensor<?xf32>, %group: index, %k: index) -> tensor<?xf32> {
  %n = arith.constant 8 : index
  %Y = tensor.empty(%k) : tensor<?xf32>
  %y = softmax.kernel (%j < %n, %r < %k) ins(%a = %A[%j floordiv %group] : tensor<?xf32>)
      outs(%Y[%r] : tensor<?xf32>) {
    %best, %where = softmax.top_k %a over %j into %r : f32
    softmax.yield %best : f32
  }
  return %y : tensor<?xf32>
}
