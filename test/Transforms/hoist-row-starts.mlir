// RUN: softmax-opt %s --softmax-hoist=row-starts | FileCheck %s
// RUN: softmax-opt %s --softmax-hoist | FileCheck %s --check-prefix=OFF
// OFF-NOT: softmax.hoisted

!rows = tensor<4x8xf32>

// CHECK-LABEL: func.func @costly(
// CHECK: softmax.kernel
// CHECK-SAME: (%i < %c4
// CHECK: math.log
// CHECK: softmax.kernel
// CHECK-NOT: math.
// CHECK: arith.mulf %x, %y
func.func @costly(%X: !rows, %R: tensor<4xf32>, %Y: !rows) -> !rows {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%i < %c4, %j < %c8)
      ins(%x = %X[%i, %j] : !rows, %r = %R[%i] : tensor<4xf32>) outs(%Y[%i, %j] : !rows) {
    %log = math.log %r : f32
    %exp = math.exp %r : f32
    %ratio = arith.divf %log, %exp : f32
    %scaled = arith.mulf %x, %ratio : f32
    softmax.yield %scaled : f32
  }
  return %y : !rows
}

// CHECK-LABEL: func.func @after_a_sweep(
// CHECK-NOT: softmax.hoisted
func.func @after_a_sweep(%X: !rows, %Y: !rows) -> !rows {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !rows) outs(%Y[%i, %j] : !rows) {
    %r = softmax.reduce add %x over %j : f32
    %log = math.log %r : f32
    %exp = math.exp %r : f32
    %ratio = arith.divf %log, %exp : f32
    %scaled = arith.mulf %x, %ratio : f32
    softmax.yield %scaled : f32
  }
  return %y : !rows
}
