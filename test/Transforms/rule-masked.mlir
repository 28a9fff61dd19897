// RUN: softmax-opt %s --softmax-online | FileCheck %s

!row = tensor<?xf32>
!flag = tensor<i1>
!one = tensor<f32>

// CHECK-LABEL: func.func @beside_its_max(
// CHECK-NOT: softmax.reduce and
// CHECK: %[[MAX:[^ ]+]] = softmax.reduce max %x
// CHECK: %[[ALL:[^ ]+]] = arith.cmpf oeq, %[[MAX]]
// CHECK-NEXT: yield %[[ALL]], %[[MAX]]
func.func @beside_its_max(%n: index, %X: !row, %A: !flag, %M: !one) -> (!flag, !one) {
  %minus_inf = arith.constant 0xFF800000 : f32
  %r:2 = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%A[] : !flag, %M[] : !one) {
    %masked = arith.cmpf oeq, %x, %minus_inf : f32
    %all = softmax.reduce and %masked over %j : i1
    %m = softmax.reduce max %x over %j : f32
    softmax.yield %all, %m : i1, f32
  }
  return %r#0, %r#1 : !flag, !one
}

// CHECK-LABEL: func.func @another_bound(
// CHECK: softmax.reduce and
func.func @another_bound(%n: index, %X: !row, %A: !flag, %M: !one) -> (!flag, !one) {
  %zero = arith.constant 0.0 : f32
  %r:2 = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%A[] : !flag, %M[] : !one) {
    %is_zero = arith.cmpf oeq, %x, %zero : f32
    %all = softmax.reduce and %is_zero over %j : i1
    %m = softmax.reduce max %x over %j : f32
    softmax.yield %all, %m : i1, f32
  }
  return %r#0, %r#1 : !flag, !one
}
