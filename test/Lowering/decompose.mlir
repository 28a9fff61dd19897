// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-decompose | FileCheck %s

// The blocked recurrence: a block's max, its sum under that, and one merge.
// CHECK-LABEL: @recurrence
// CHECK: softmax.sweep %block in %range carry(
// CHECK: %[[MAX:.*]] = softmax.reduce max %[[X:.*]] over %block : f32
// CHECK: %[[BASE:.*]] = arith.select %{{.*}}, %{{.*}}, %[[MAX]]
// CHECK: %[[T:.*]] = arith.subf %[[X]], %[[BASE]]
// CHECK: %[[E:.*]] = softmax.decay %[[T]]
// CHECK: softmax.reduce add %[[E]] over %block
// CHECK: softmax.merge lazy (%state{{.*}}), (%[[MAX]],
// CHECK-NOT: softmax.online
// CHECK: } {after = "decompose"}
func.func @recurrence(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %one = arith.constant 1.0 : f32
      %j = softmax.range %c0 to %n <block = 64>
      %state:2 = softmax.sweep %block in %j -> (f32, f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %m, %d = softmax.online %x weights(%one) over %block block 64 : f32
        softmax.yield %m, %d : f32, f32
      }
      softmax.store %state#1, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "distribute"}
  return
}

// -----

// A quick max is found again if the sum shows a NaN.
// CHECK-LABEL: @quick
// CHECK: softmax.reduce max %[[X:.*]] over %block {quick}
// CHECK: %[[SUM:.*]] = softmax.reduce add
// CHECK: %[[NAN:.*]] = arith.cmpf uno, %[[SUM]], %[[SUM]]
// CHECK: softmax.any %[[NAN]]
// CHECK-NEXT: scf.if %any
// CHECK-NEXT: softmax.reduce max %[[X]] over %block : f32
func.func @quick(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %one = arith.constant 1.0 : f32
      %j = softmax.range %c0 to %n <block = 64> {quick_max}
      %state:2 = softmax.sweep %block in %j -> (f32, f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %m, %d = softmax.online %x weights(%one) over %block block 64 : f32
        softmax.yield %m, %d : f32, f32
      }
      softmax.store %state#1, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "distribute"}
  return
}

// -----

// All of a block's work, its loads too, is under the test of its mask.
// CHECK-LABEL: @skipped
// CHECK-NOT: softmax.load
// CHECK: %[[SEEN:.*]] = arith.cmpi sge
// CHECK-NOT: softmax.load
// CHECK: softmax.maybe %[[SEEN]]
// CHECK-NEXT: scf.if %maybe
// CHECK: softmax.load
// CHECK: softmax.decay
// CHECK: softmax.merge
// CHECK: } else {
// CHECK-NEXT: scf.yield %state
func.func @skipped(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %one = arith.constant 1.0 : f32
      %j = softmax.range %c0 to %n <block = 64> {skip}
      %state:2 = softmax.sweep %block in %j -> (f32, f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %hidden = arith.constant 0xFF800000 : f32
        %seen = arith.cmpi sge, %i, %block : index
        %s = arith.select %seen, %x, %hidden : f32
        %m, %d = softmax.online %s weights(%one) over %block block 64 : f32
        softmax.yield %m, %d : f32, f32
      }
      softmax.store %state#1, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "distribute"}
  return
}

// -----

// A sum of floats carries what its last addition dropped.
// CHECK-LABEL: @compensated
// CHECK: carry(%[[TOTAL:[a-z0-9_]+]] = %{{.*}}, %[[LOST:[a-z0-9_]+]] = %{{.*}}) -> (f32, f32)
// CHECK: %[[PENDING:.*]] = arith.addf %[[LOST]], %sum
// CHECK: %[[NEXT:.*]] = arith.addf %[[TOTAL]], %[[PENDING]]
// CHECK: arith.subf %[[NEXT]], %[[TOTAL]]
func.func @compensated(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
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
  } {after = "distribute"}
  return
}

// -----

func.func @early(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{run --softmax-distribute first}}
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
