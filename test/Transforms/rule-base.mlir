// RUN: softmax-opt %s --softmax-online | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// The product with log 2 comes after the subtraction.
// CHECK-LABEL: func.func @shifted(
// CHECK: softmax.moments %x rate(
// CHECK-NOT: softmax.reduce
// CHECK: %[[P:[^ ]+]] = arith.divf
// CHECK-NEXT: softmax.yield %[[P]]
func.func @shifted(%n: index, %X: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp2 %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @no_max(
// CHECK: math.exp2 %x
func.func @no_max(%n: index, %X: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[%j] : !row) {
    %e = math.exp2 %x : f32
    softmax.yield %e : f32
  }
  return %r : !row
}
