// RUN: softmax-opt %s --softmax-online | FileCheck %s

!row = tensor<?xf32>

// CHECK-LABEL: func.func @divided_by_the_sum(
// CHECK-NOT: arith.select
// CHECK: softmax.yield
func.func @divided_by_the_sum(%n: index, %X: !row, %other: f32) -> !row {
  %one = arith.constant 1.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %m, %d = softmax.online %x weights(%one) over %j : f32
    %nan = arith.cmpf uno, %m, %m : f32
    %shift = arith.select %nan, %other, %m : f32
    %t = arith.subf %x, %shift : f32
    %e = math.exp %t : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// The other elements of a row with a NaN show the shift.
// CHECK-LABEL: func.func @shifted_only(
// CHECK: arith.select
func.func @shifted_only(%n: index, %X: !row, %other: f32) -> !row {
  %one = arith.constant 1.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %m, %d = softmax.online %x weights(%one) over %j : f32
    %nan = arith.cmpf uno, %m, %m : f32
    %shift = arith.select %nan, %other, %m : f32
    %t = arith.subf %x, %shift : f32
    softmax.yield %t : f32
  }
  return %r : !row
}
