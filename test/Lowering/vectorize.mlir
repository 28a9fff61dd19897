// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-vectorize | FileCheck %s

// Wide tiles, single vectors and a masked one. The lanes are folded after the loops.
// CHECK-LABEL: @runs
// CHECK: scf.for {{.*}} step %c32 iter_args({{.*}}) -> (vector<8xf32>)
// CHECK-COUNT-2: vector.load {{.*}} vector<16xf32>
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: %[[MASK:.*]] = vector.create_mask
// CHECK: %[[TAIL:.*]] = vector.maskedload
// CHECK: arith.select %[[MASK]], %[[TAIL]]
// CHECK: arith.maximumf {{.*}} : vector<4xf32>
// CHECK: %[[MAX:.*]] = arith.maximumf {{.*}} : f32
// CHECK: memref.store %[[MAX]]
// CHECK-NOT: after
// CHECK: return
func.func @runs(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <lanes = 16, copies = 2, simd = 8>
      %max = softmax.strip %tile in %j {lanes = 16, copies = 2} -> (f32) {
        %x = softmax.load %X[%i, %tile] : memref<?x?xf32>
        %part = softmax.reduce max %x over %tile : f32
        softmax.yield %part : f32
      }
      softmax.store %max, %S[%i] : memref<?xf32>
    }
    softmax.yield
  } {after = "strip"}
  return
}

// -----

// A value has the lanes and copies of its own axes: two scalars meet one vector.
// CHECK-LABEL: @tile
// CHECK: scf.for {{.*}} -> (vector<8xf32>, vector<8xf32>)
// CHECK: memref.load
// CHECK: %[[B:.*]] = vector.load
// CHECK: math.fma %{{.*}}, %[[B]], %{{.*}} : vector<8xf32>
// CHECK: memref.load
// CHECK-NOT: vector.load
// CHECK: math.fma %{{.*}}, %[[B]], %{{.*}} : vector<8xf32>
func.func @tile(%A: memref<?x?xf32>, %B: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %c2 = arith.constant 2 : index
      %c8 = arith.constant 8 : index
      %pair = softmax.range %c0 to %c2 <order = masked, copies = 2, unrolled, whole>
      %lanes = softmax.range %c0 to %c8 <order = masked, lanes = 8, simd = 8, unrolled, whole>
      %k = softmax.range %c0 to %n <products>
      %sum = softmax.strip %tile in %k -> (f32) {
        %a = softmax.load %A[%pair, %tile] : memref<?x?xf32>
        %b = softmax.load %B[%tile, %lanes] : memref<?x?xf32>
        %part = softmax.contract %a, %b over %tile : f32
        softmax.yield %part : f32
      }
      softmax.store %sum, %Y[%pair, %lanes] : memref<?x?xf32>
    }
    softmax.yield
  } {after = "strip"}
  return
}

// -----

func.func @unstripped(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <lanes = 8, simd = 8>
      // expected-error @+1 {{varies along an axis that is not in registers}}
      %x = softmax.load %X[%i, %j] : memref<?x?xf32>
      softmax.store %x, %Y[%i, %j] : memref<?x?xf32>
    }
    softmax.yield
  } {after = "strip"}
  return
}

// -----

func.func @two_wide_axes(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <order = masked, lanes = 8, unrolled>
      %k = softmax.range %c0 to %n <order = masked, lanes = 8, unrolled>
      // expected-error @+1 {{varies along two axes that have lanes}}
      %x = softmax.load %X[%j, %k] : memref<?x?xf32>
      softmax.store %x, %Y[%j, %k] : memref<?x?xf32>
    }
    softmax.yield
  } {after = "strip"}
  return
}

// -----

func.func @over_capacity(%rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-error @+1 {{has 300 indices, more than its 'capacity'}}
      %j = softmax.range %c0 to %n <capacity = 64>
    }
    softmax.yield
  } {after = "strip"}
  return
}

// -----

func.func @two_blocks(%rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-error @+1 {{more than the one block that 'once' promises}}
      %j = softmax.range %c0 to %n <block = 256, once>
    }
    softmax.yield
  } {after = "strip"}
  return
}

// -----

func.func @ragged(%rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-error @+1 {{no multiple of 8}}
      %j = softmax.range %c0 to %n <lanes = 32, simd = 8, whole>
    }
    softmax.yield
  } {after = "strip"}
  return
}
