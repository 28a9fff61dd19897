// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-pack | FileCheck %s

// The factor without lanes is copied once for a block, and widened on the way.
// CHECK-LABEL: @factor
// CHECK: %[[PACKED:.*]] = memref.alloca() {{.*}}xf32>
// CHECK: softmax.sweep
// CHECK: softmax.strip
// CHECK: softmax.strip %{{.*}} in %block {lanes = 8 : i64}
// CHECK: %[[WIDE:.*]] = arith.extf
// CHECK: softmax.store %[[WIDE]], %[[PACKED]]
// CHECK: %[[A:.*]] = softmax.load %[[PACKED]]
// CHECK: softmax.contract %[[A]],
func.func @factor(%A: memref<?x?xbf16>, %B: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %c16 = arith.constant 16 : index
      %lanes = softmax.range %c0 to %c16 <order = masked, capacity = 16, lanes = 16, simd = 8>
      %rank = softmax.range %c0 to %c16 <capacity = 16>
      %k = softmax.range %c0 to %n <block = 96, products>
      softmax.sweep %block in %k -> () {
        %a = softmax.load %A[%rank, %block] : memref<?x?xbf16>
        %wide = arith.extf %a : bf16 to f32
        %b = softmax.load %B[%block, %lanes] : memref<?x?xf32>
        %sum = softmax.contract %wide, %b over %block : f32
        softmax.store %sum, %Y[%rank, %lanes] : memref<?x?xf32>
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// Rows that lie side by side are transposed in. A store transposes them back by itself.
// CHECK-LABEL: @panels
// CHECK-SAME: (%[[X:[a-z0-9]+]]: memref<?x?xf32>, %[[Y:[a-z0-9]+]]:
// CHECK: softmax.strip %tile in %{{.*}} {copies = 4 : i64}
// CHECK-NEXT: %[[IN:.*]] = softmax.load %[[X]]
// CHECK-NEXT: softmax.store %[[IN]], %[[READ:.*]][%tile, %{{.*}}] {padded} : memref<16x8xf32>
// CHECK: softmax.sweep
// CHECK: softmax.load %[[READ]][%block,
// CHECK: softmax.store %{{.*}}, %[[Y]]
func.func @panels(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %c1 cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %lanes = softmax.range %c0 to %rows <order = masked, lanes = 8, simd = 8, unrolled>
      %j = softmax.range %c0 to %n <capacity = 16, block = 16, once> {panels}
      softmax.sweep %block in %j -> () {
        %x = softmax.load %X[%lanes, %block] : memref<?x?xf32>
        %y = math.exp %x : f32
        softmax.store %y, %Y[%lanes, %block] : memref<?x?xf32>
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}
