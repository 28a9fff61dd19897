// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-factor | FileCheck %s

// The quotient is the sum's own exponential, times a factor that has no score in it.
// CHECK-LABEL: @quotient
// CHECK: %[[M:.*]], %[[D:.*]] = softmax.online %[[X:.*]] weights
// CHECK: %[[E:.*]], %[[BASE:.*]] = softmax.split_exp %[[X]] under %[[M]]
// CHECK: %[[FINITE:.*]] = arith.select %{{.*}}, %{{.*}}, %[[BASE]]
// CHECK: %[[T:.*]] = arith.subf %[[FINITE]], %[[M]]
// CHECK: %[[AT_BASE:.*]] = math.exp %[[T]]
// CHECK: %[[FACTOR:.*]] = arith.divf %[[AT_BASE]], %[[D]]
// CHECK: %[[P:.*]] = arith.mulf %[[E]], %[[FACTOR]]
// CHECK: softmax.yield %[[P]]
func.func @quotient(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<form = <blocked>>]
      attributes {dispatched} {
    %one = arith.constant 1.0 : f32
    %m, %d = softmax.online %x weights(%one) over %j : f32
    %shifted = arith.subf %x, %m : f32
    %e = math.exp %shifted : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return
}

// -----

// A logarithm is not proportional to the exponential.
// CHECK-LABEL: @logarithm
// CHECK-NOT: softmax.split_exp
// CHECK: return
func.func @logarithm(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<form = <blocked>>]
      attributes {dispatched} {
    %one = arith.constant 1.0 : f32
    %m, %d = softmax.online %x weights(%one) over %j : f32
    %shifted = arith.subf %x, %m : f32
    %log = math.log %d : f32
    %y = arith.subf %shifted, %log : f32
    softmax.yield %y : f32
  }
  return
}

// -----

func.func @early(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  // expected-error @+1 {{run --softmax-dispatch first}}
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<form = <blocked>>] {
    softmax.yield %x : f32
  }
  return
}
