// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-strip | FileCheck %s

// A strip ends where its reduction is needed. A cheap score is computed in both.
// CHECK-LABEL: @cheap
// CHECK: %[[MAX:.*]] = softmax.strip %tile in %block {copies = 2 : i64, lanes = 16 : i64} -> (f32)
// CHECK: softmax.load %[[X:.*]][%{{.*}}, %tile]
// CHECK: softmax.reduce max %{{.*}} over %tile
// CHECK: softmax.strip %tile in %block
// CHECK: softmax.load %[[X]][%{{.*}}, %tile]
// CHECK: arith.subf %{{.*}}, %[[MAX]]
// CHECK: } {after = "strip"}
func.func @cheap(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <capacity = 64, block = 64, lanes = 16, copies = 2, simd = 8, once>
      %total = softmax.sweep %block in %j -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %m = softmax.reduce max %x over %block {quick} : f32
        %t = arith.subf %x, %m : f32
        %sum = softmax.reduce add %t over %block : f32
        softmax.yield %sum : f32
      }
      softmax.store %total, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// A costly one is computed once, and waits on the stack.
// CHECK-LABEL: @costly
// CHECK: %[[STASH:.*]] = memref.alloca
// CHECK: %[[S:.*]] = math.tanh
// CHECK: softmax.store %[[S]], %[[STASH]]
// CHECK: softmax.strip
// CHECK-NOT: math.tanh
// CHECK: softmax.load %[[STASH]]
// CHECK-NOT: math.tanh
// CHECK: return
func.func @costly(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <capacity = 64, block = 64, lanes = 16, copies = 2, simd = 8, once>
      %total = softmax.sweep %block in %j -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %s = math.tanh %x : f32
        %m = softmax.reduce max %s over %block {quick} : f32
        %t = arith.subf %s, %m : f32
        %sum = softmax.reduce add %t over %block : f32
        softmax.yield %sum : f32
      }
      softmax.store %total, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// A product gets a register tile of lanes by six, with its own axis innermost.
// CHECK-LABEL: @product
// CHECK: softmax.strip %{{.*}} {lanes = 16 : i64, masked}
// CHECK: softmax.strip %{{.*}} {copies = 6 : i64, masked}
// CHECK: softmax.strip %[[K:.*]] in %{{.*}} {copies = 4 : i64} -> (f32)
// CHECK: softmax.contract %{{.*}}, %{{.*}} over %[[K]]
func.func @product(%A: memref<?x?xf32>, %B: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %c16 = arith.constant 16 : index
      %lanes = softmax.range %c0 to %c16 <order = masked, capacity = 16, lanes = 16, simd = 8>
      %rank = softmax.range %c0 to %c16 <capacity = 16>
      %k = softmax.range %c0 to %n <capacity = 96, products>
      %a = softmax.load %A[%rank, %k] : memref<?x?xf32>
      %b = softmax.load %B[%k, %lanes] : memref<?x?xf32>
      %sum = softmax.contract %a, %b over %k : f32
      softmax.store %sum, %Y[%rank, %lanes] : memref<?x?xf32>
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// A mask on indices is answered from the block's bounds, and one on data is not.
// CHECK-LABEL: @bounds
// CHECK: scf.for %[[I:.*]] = %first
// CHECK: %{{.*}}, %[[FIRST:.*]], %{{.*}} = softmax.window %block
// CHECK: %[[PAST:.*]] = arith.cmpi slt, %[[I]], %[[FIRST]]
// CHECK: %[[HIDDEN:.*]] = arith.andi %[[PAST]],
// CHECK: %[[MAYBE:.*]] = arith.xori %[[HIDDEN]], %true
// CHECK: scf.if %[[MAYBE]]
// CHECK: scf.if %true
func.func @bounds(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64>
      softmax.sweep %block in %j -> () {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %seen = arith.cmpi sge, %i, %block : index
        %by_index = softmax.maybe %seen
        %zero = arith.constant 0.0 : f32
        scf.if %by_index {
          softmax.store %zero, %S[%i] : memref<?xf32>
        }
        %positive = arith.cmpf ogt, %x, %zero : f32
        %by_data = softmax.maybe %positive
        scf.if %by_data {
          softmax.store %zero, %S[%i] : memref<?xf32>
        }
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}
