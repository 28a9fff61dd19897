// RUN: softmax-opt %s --canonicalize | FileCheck %s

!row = tensor<?xf32>

// CHECK-LABEL: func.func @unused_buffers(
// CHECK: ins(%x = %arg1[%i] : tensor<?xf32>)
// CHECK-NEXT: outs(%{{[^ ]+}}[%i] : tensor<?xf32>) {
// CHECK-NEXT: %[[SQUARE:.+]] = arith.mulf %x, %x
// CHECK-NEXT: softmax.yield %[[SQUARE]] : f32
func.func @unused_buffers(%n: index, %X: !row, %W: !row) -> !row {
  %r:2 = softmax.kernel (%j < %n)
      ins(%w = %W[%j] : !row, %x = %X[%j] : !row, %again = %X[%j] : !row)
      outs(%X[%j] : !row, %X[%j] : !row) {
    %sum = softmax.reduce add %w over %j : f32
    %square = arith.mulf %x, %again : f32
    softmax.yield %sum, %square : f32, f32
  }
  return %r#1 : !row
}

// One tensor under two maps is two inputs. The argument is not the destination.
// CHECK-LABEL: func.func @transposed(
// CHECK: %[[Y:.+]] = tensor.empty() : tensor<4x4xf32>
// CHECK: ins(%x = %arg1[%i, %j] : tensor<4x4xf32>, %y = %arg1[%j, %i] : tensor<4x4xf32>)
// CHECK-NEXT: outs(%[[Y]][%i, %j] :
func.func @transposed(%n: index, %X: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = softmax.kernel (%i < %n, %j < %n)
      ins(%a = %X[%i, %j] : tensor<4x4xf32>, %b = %X[%j, %i] : tensor<4x4xf32>)
      outs(%X[%i, %j] : tensor<4x4xf32>) {
    %sum = arith.addf %a, %b : f32
    softmax.yield %sum : f32
  }
  return %r : tensor<4x4xf32>
}

// A schedule names buffers by position, so they stay.
// CHECK-LABEL: func.func @scheduled(
// CHECK: ins(%x = %arg2[%i] : tensor<?xf32>, %y = %arg1[%i] : tensor<?xf32>)
func.func @scheduled(%n: index, %X: !row, %W: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%w = %W[%j] : !row, %x = %X[%j] : !row) outs(%X[%j] : !row)
      schedule [#softmax.schedule<>] {
    softmax.yield %x : f32
  }
  return %r : !row
}

// Only a kernel on memrefs has an effect, and only a condition that may fail needs testing.
// CHECK-LABEL: func.func @effects(
// CHECK-NEXT: softmax.kernel (%i < %arg0)
// CHECK-NEXT: outs(%arg3[%i] : memref<?xf32>)
// CHECK: }
// CHECK-NEXT: softmax.require %arg4, "unknown"
// CHECK-NEXT: return
func.func @effects(%n: index, %x: f32, %T: !row, %M: memref<?xf32>, %unknown: i1) {
  %true = arith.constant true
  %r = softmax.kernel (%j < %n) outs(%T[%j] : !row) {
    softmax.yield %x : f32
  }
  softmax.kernel (%j < %n) outs(%M[%j] : memref<?xf32>) {
    softmax.yield %x : f32
  }
  softmax.require %true, "known"(%n, %n)
  softmax.require %unknown, "unknown"(%n, %n)
  return
}
