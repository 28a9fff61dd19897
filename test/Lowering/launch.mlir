// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-launch | FileCheck %s

// A unit is a row, and the row's axis is a range with the plan's tiling.
// CHECK-LABEL: @rows
// CHECK-SAME: (%[[X:.*]]: memref<?x?xf32>, %[[Y:.*]]: memref<?x?xf32>, %[[ROWS:.*]]: index, %[[N:.*]]: index)
// CHECK: softmax.launch %[[ROWS]] cost(%[[N]])
// CHECK: scf.for %[[I:.*]] = %first to %end
// CHECK: %[[J:.*]] = softmax.range %c0 to %[[N]] <block = 256, lanes = 16, simd = 8> {keep}
// CHECK: %[[S:.*]] = softmax.load %[[X]][%[[I]], %[[J]]]
// CHECK: softmax.online %[[S]] {{.*}} over %[[J]] block 256
// CHECK: softmax.store %{{.*}}, %[[Y]][%[[I]], %[[J]]]
// CHECK: } {after = "launch"}
func.func @rows(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<tiles = <width = 16, simd = 8, block = 256, order = contiguous>,
                              memory = <residency = scratch>, form = <blocked>>]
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

// With tiles across rows, a unit is that many rows, which are a range too.
// CHECK-LABEL: @across
// CHECK: %[[I:.*]] = softmax.range {{.*}} <order = masked, lanes = 8, simd = 8, unrolled>
// CHECK: %[[J:.*]] = softmax.range %c0 to %{{.*}} <block = 32>
// CHECK: softmax.load %{{.*}}[%[[I]], %[[J]]]
func.func @across(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<tiles = <across = 0, width = 8, simd = 8, order = contiguous>>]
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

// A sum of products is a contraction.
// CHECK-LABEL: @product
// CHECK: %[[K:.*]] = softmax.range {{.*}} <block = 96, products>
// CHECK-NOT: arith.mulf
// CHECK: softmax.contract %{{.*}}, %{{.*}} over %[[K]]
func.func @product(%A: memref<?x?xf32>, %B: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n, %k < %n)
      ins(%a = %A[%i, %k] : memref<?x?xf32>, %b = %B[%k, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<tiles = <across = 1, width = 16, simd = 8, block = 96, depth = 32,
                                       order = contiguous>>]
      attributes {dispatched} {
    %term = arith.mulf %a, %b : f32
    %sum = softmax.reduce add %term over %k : f32
    softmax.yield %sum : f32
  }
  return
}
