// RUN: softmax-opt %s --softmax-hoist | FileCheck %s

!matrix = tensor<4x8xf32>

// The max of each column would be found again for every row.
// CHECK-LABEL: func.func @columns_under_rows(
// CHECK: %[[TOP:[^ ]+]] = softmax.kernel
// CHECK-NEXT: ins(
// CHECK-NEXT: outs({{.*}}[%j] : tensor<8xf32>)
// CHECK-NEXT: softmax.reduce max %{{.*}} over %i
// CHECK: softmax.kernel
// CHECK-NEXT: %[[TOP]][%j] : tensor<8xf32>
// CHECK-NOT: over %i
// CHECK: softmax.reduce add %{{.*}} over %j
func.func @columns_under_rows(%X: !matrix, %Y: !matrix) -> !matrix {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !matrix) outs(%Y[%i, %j] : !matrix) {
    %top = softmax.reduce max %x over %i : f32
    %scaled = arith.divf %x, %top : f32
    %sum = softmax.reduce add %scaled over %j : f32
    %share = arith.divf %scaled, %sum : f32
    softmax.yield %share : f32
  }
  return %y : !matrix
}

// An inner sum that is needed once repeats nothing.
// CHECK-LABEL: func.func @sum_of_all(
// CHECK: softmax.kernel
// CHECK-NOT: softmax.kernel
func.func @sum_of_all(%X: !matrix, %Y: tensor<f32>) -> tensor<f32> {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !matrix) outs(%Y[] : tensor<f32>) {
    %row = softmax.reduce add %x over %j : f32
    %all = softmax.reduce add %row over %i : f32
    softmax.yield %all : f32
  }
  return %y : tensor<f32>
}

// These products are needed for each %w, but are more than any operand has elements.
// CHECK-LABEL: func.func @scores(
// CHECK: softmax.kernel
// CHECK-NOT: softmax.kernel
func.func @scores(%Q: !matrix, %K: !matrix, %V: !matrix, %O: !matrix) -> !matrix {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %o = softmax.kernel (%i < %c4, %j < %c4, %d < %c8, %w < %c8)
      ins(%q = %Q[%i, %d] : !matrix, %k = %K[%j, %d] : !matrix, %v = %V[%j, %w] : !matrix)
      outs(%O[%i, %w] : !matrix) {
    %qk = arith.mulf %q, %k : f32
    %score = softmax.reduce add %qk over %d : f32
    %sv = arith.mulf %score, %v : f32
    %sum = softmax.reduce add %sv over %j : f32
    softmax.yield %sum : f32
  }
  return %o : !matrix
}
