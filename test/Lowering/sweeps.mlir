// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-sweeps | FileCheck %s

// A sweep ends where its reduction is needed, and the next reads the row again.
// CHECK-LABEL: @streaming
// CHECK-SAME: (%[[X:[a-z0-9]+]]:
// CHECK: %[[STATE:.*]]:2 = softmax.sweep %block in %range -> (f32, f32)
// CHECK-NEXT: softmax.load %[[X]][%{{.*}}, %block]
// CHECK-NEXT: softmax.online {{.*}} over %block
// CHECK: softmax.sweep %block in %range -> ()
// CHECK-NEXT: softmax.load %[[X]][%{{.*}}, %block]
// CHECK: arith.divf %{{.*}}, %[[STATE]]#1
// CHECK: } {after = "sweeps"}
func.func @streaming(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64>
      %x = softmax.load %X[%i, %j] : memref<?x?xf32>
      %one = arith.constant 1.0 : f32
      %m, %d = softmax.online %x weights(%one) over %j block 64 : f32
      %e, %base = softmax.split_exp %x under %m : f32
      %t = arith.subf %base, %m : f32
      %up = math.exp %t : f32
      %factor = arith.divf %up, %d : f32
      %p = arith.mulf %e, %factor : f32
      softmax.store %p, %Y[%i, %j] {nontemporal} : memref<?x?xf32>
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

// With `keep`, the exponentials and each block's base wait in scratch.
// CHECK-LABEL: @kept
// CHECK-SAME: (%[[X:[a-z0-9]+]]:
// CHECK: softmax.sweep
// CHECK: softmax.store %exp, %[[VALUES:.*]][%slot]
// CHECK: softmax.store %base, %[[BASES:.*]][%number]
// CHECK: softmax.sweep
// CHECK-NOT: softmax.load %[[X]]
// CHECK: softmax.load %[[VALUES]][%slot]
// CHECK: softmax.load %[[BASES]][%number]
// CHECK-NOT: softmax.split_exp
// CHECK: return
func.func @kept(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64> {keep}
      %x = softmax.load %X[%i, %j] : memref<?x?xf32>
      %one = arith.constant 1.0 : f32
      %m, %d = softmax.online %x weights(%one) over %j block 64 : f32
      %e, %base = softmax.split_exp %x under %m : f32
      %t = arith.subf %base, %m : f32
      %up = math.exp %t : f32
      %factor = arith.divf %up, %d : f32
      %p = arith.mulf %e, %factor : f32
      softmax.store %p, %Y[%i, %j] {nontemporal} : memref<?x?xf32>
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

// A row in registers needs no sweep.
// CHECK-LABEL: @resident
// CHECK-NOT: softmax.sweep
// CHECK: } {after = "sweeps"}
func.func @resident(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <order = interleaved, capacity = 64, block = 64, lanes = 4, once, unrolled>
      %x = softmax.load %X[%i, %j] : memref<?x?xf32>
      %one = arith.constant 1.0 : f32
      %m, %d = softmax.online %x weights(%one) over %j block 64 : f32
      %e, %base = softmax.split_exp %x under %m : f32
      %t = arith.subf %base, %m : f32
      %up = math.exp %t : f32
      %factor = arith.divf %up, %d : f32
      %p = arith.mulf %e, %factor : f32
      softmax.store %p, %Y[%i, %j] {nontemporal} : memref<?x?xf32>
    }
    softmax.yield
  } {after = "launch"}
  return
}
