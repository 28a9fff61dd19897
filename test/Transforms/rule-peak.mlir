// RUN: softmax-opt %s --softmax-online | FileCheck %s

!row = tensor<?xf32>

// CHECK-LABEL: func.func @max_subtracted_twice(
// CHECK-NOT: softmax.reduce
// CHECK: softmax.online %x weights
// CHECK-NOT: softmax.reduce
func.func @max_subtracted_twice(%n: index, %X: !row, %sink: f32) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %own = softmax.reduce max %x over %j : f32
    %first = arith.maximumf %own, %sink : f32
    %s = arith.subf %x, %first : f32
    %second = softmax.reduce max %s over %j : f32
    %t = arith.subf %s, %second : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// With a limit of -inf, one masked score makes the second max NaN.
// CHECK-LABEL: func.func @less_than_the_max(
// CHECK-COUNT-2: softmax.reduce max
func.func @less_than_the_max(%n: index, %X: !row, %limit: f32) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %own = softmax.reduce max %x over %j : f32
    %first = arith.minimumf %own, %limit : f32
    %s = arith.subf %x, %first : f32
    %second = softmax.reduce max %s over %j : f32
    %t = arith.subf %s, %second : f32
    softmax.yield %t : f32
  }
  return %r : !row
}
