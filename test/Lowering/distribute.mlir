// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-distribute | FileCheck %s

// Each worker sums its share, they meet once, and the first writes the result.
// CHECK-LABEL: @workers
// CHECK: softmax.range %c0 to %{{.*}} worker %worker
// CHECK: %[[OWN:.*]] = softmax.sweep
// CHECK: %[[ALL:.*]] = softmax.all_reduce %[[OWN]] workers 64 stride 1
// CHECK: arith.addf
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %worker, %c0
// CHECK: scf.if %[[FIRST]]
// CHECK-NEXT: softmax.store %[[ALL]]
// CHECK: } {after = "distribute", threads = 64 : i64}
func.func @workers(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <order = interleaved, block = 8, workers = 64, group = 64>
      %total = softmax.sweep %block in %j -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %part = softmax.reduce add %x over %block : f32
        softmax.yield %part : f32
      }
      softmax.store %total, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "sweeps"}
  return
}

// -----

// More workers than a group has are a cluster.
// CHECK-LABEL: @cluster
// CHECK: softmax.all_reduce %{{.*}} workers 256
// CHECK: } {after = "distribute", cluster = 4 : i64, threads = 64 : i64}
func.func @cluster(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <order = interleaved, block = 8, workers = 256, group = 64>
      %total = softmax.sweep %block in %j -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %part = softmax.reduce add %x over %block : f32
        softmax.yield %part : f32
      }
      softmax.store %total, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "sweeps"}
  return
}

// -----

// Slices meet in a workspace, between two launches.
// CHECK-LABEL: @slices
// CHECK: %[[PARTIALS:.*]] = memref.alloc
// CHECK: softmax.launch
// CHECK: %[[OWN:.*]] = softmax.sweep
// CHECK: softmax.store %[[OWN]], %[[PARTIALS]]
// CHECK: softmax.launch
// CHECK-NOT: softmax.sweep
// CHECK-COUNT-4: softmax.load %[[PARTIALS]]
// CHECK: memref.dealloc %[[PARTIALS]]
func.func @slices(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64, splits = 4>
      %total = softmax.sweep %block in %j -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %part = softmax.reduce add %x over %block : f32
        softmax.yield %part : f32
      }
      softmax.store %total, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "sweeps"}
  return
}

// -----

// CHECK-LABEL: @alone
// CHECK-NOT: {{softmax.all_reduce|scf.if}}
// CHECK: } {after = "distribute"}
func.func @alone(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64>
      %total = softmax.sweep %block in %j -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %part = softmax.reduce add %x over %block : f32
        softmax.yield %part : f32
      }
      softmax.store %total, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "sweeps"}
  return
}
