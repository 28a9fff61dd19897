// RUN: softmax-opt %s --softmax-safe | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// With a shift of 0, a max of -inf gives sums of 0 and one of +inf gives positive sums. The select
// keeps the 0 where a weight is not finite.
// CHECK-LABEL: func.func @two_weights(
// CHECK-NOT: softmax.online
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x over %i
// CHECK: %[[ABS:[^ ]+]] = math.absf %[[M]]
// CHECK: %[[INF:[^ ]+]] = arith.constant 0x7F800000
// CHECK: %[[ISINF:[^ ]+]] = arith.cmpf oeq, %[[ABS]], %[[INF]]
// CHECK: %[[ZERO:[^ ]+]] = arith.constant 0.0
// CHECK: %[[R:[^ ]+]] = arith.select %[[ISINF]], %[[ZERO]], %[[M]]
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[R]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[D:[^ ]+]] = softmax.reduce add %[[E]] over %i
// CHECK: %[[WE:[^ ]+]] = arith.mulf %y, %[[E]]
// CHECK: %[[SUM:[^ ]+]] = softmax.reduce add %[[WE]] over %i
// CHECK: %[[LOWEST:[^ ]+]] = arith.constant 0xFF800000
// CHECK: %[[MASKED:[^ ]+]] = arith.cmpf oeq, %[[M]], %[[LOWEST]]
// CHECK: %[[A:[^ ]+]] = arith.select %[[MASKED]], %{{[^ ]+}}, %[[SUM]]
// CHECK: yield %[[M]], %[[D]], %[[A]]
func.func @two_weights(%n: index, %X: !row, %W: !row, %M: !one, %D: !one, %A: !one)
    -> (!one, !one, !one) {
  %one = arith.constant 1.0 : f32
  %r:3 = softmax.kernel (%j < %n)
      ins(%x = %X[%j] : !row, %w = %W[%j] : !row)
      outs(%M[] : !one, %D[] : !one, %A[] : !one) {
    %m, %d, %a = softmax.online %x weights(%one, %w) over %j block 8 : f32
    softmax.yield %m, %d, %a : f32, f32, f32
  }
  return %r#0, %r#1, %r#2 : !one, !one, !one
}

// A centre passes no gradient, as no result may depend on it.
// CHECK-LABEL: func.func @moments(
// CHECK-NOT: softmax.moments
// CHECK: %[[C:[^ ]+]] = softmax.detach
// CHECK: arith.subf %x, %[[C]]
// CHECK: softmax.reduce add
func.func @moments(%n: index, %X: !row, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m, %d, %c, %b = softmax.moments %x below(%x) over %j : f32
    softmax.yield %b : f32
  }
  return %r : !one
}
