// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-overlap | FileCheck %s

// The prefetch stands beside the exponentials.
// CHECK-LABEL: @prefetch
// CHECK: softmax.load %[[X:.*]][%[[I:.*]], %block] : memref
// CHECK: softmax.decay
// CHECK: softmax.reduce add
// CHECK-NEXT: %[[LATER:.*]] = arith.addi %block, %c128
// CHECK-NEXT: softmax.prefetch %[[X]][%[[I]], %[[LATER]]]
func.func @prefetch(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %zero = arith.constant 0.0 : f32
      %kept = memref.view %scratch[%c0][%n] : memref<?xi8> to memref<?xf32>
      %j = softmax.range %c0 to %n <block = 64, lanes = 8, simd = 8>
      %total = softmax.sweep %block in %j carry(%before = %zero) -> (f32) {
        %x = softmax.load %X[%i, %block] {ahead = array<i64: 0, 128>} : memref<?x?xf32>
        %e = softmax.decay %x : f32
        %slot = softmax.slot %block
        softmax.store %e, %kept[%slot] {padded} : memref<?xf32>
        %part = softmax.reduce add %e over %block : f32
        %after = arith.addf %before, %part : f32
        softmax.yield %after : f32
      }
      softmax.sweep %block in %j -> () {
        %slot = softmax.slot %block
        %e = softmax.load %kept[%slot] {padded} : memref<?xf32>
        %p = arith.divf %e, %total : f32
        softmax.store %p, %Y[%i, %block] : memref<?x?xf32>
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// A row is written just before the next takes its slots. The last has a sweep of its own.
// CHECK-LABEL: @trailing
// CHECK-SAME: %[[Y:[a-z0-9]+]]: memref<?x?xf32>, %{{[a-z0-9]+}}: index,
// CHECK: %[[LAST:.*]] = scf.for %[[I:.*]] = %first to %end step %c1 iter_args(%[[PREVIOUS:.*]] = %
// CHECK: %[[EXISTS:.*]] = arith.cmpi slt, %first, %[[I]]
// CHECK: %[[E:.*]] = softmax.decay
// CHECK: scf.if %[[EXISTS]]
// CHECK: arith.divf %{{.*}}, %[[PREVIOUS]]
// CHECK-NEXT: softmax.store %{{.*}}, %[[Y]]
// CHECK: softmax.store %[[E]], %{{.*}}[%slot]
// CHECK: scf.yield
// CHECK: softmax.sweep
// CHECK: arith.divf %{{.*}}, %[[LAST]]
func.func @trailing(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %zero = arith.constant 0.0 : f32
      %kept = memref.view %scratch[%c0][%n] : memref<?xi8> to memref<?xf32>
      %j = softmax.range %c0 to %n <block = 64, lanes = 8, simd = 8> {trailing}
      %total = softmax.sweep %block in %j carry(%before = %zero) -> (f32) {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        %e = softmax.decay %x : f32
        %slot = softmax.slot %block
        softmax.store %e, %kept[%slot] {padded} : memref<?xf32>
        %part = softmax.reduce add %e over %block : f32
        %after = arith.addf %before, %part : f32
        softmax.yield %after : f32
      }
      softmax.sweep %block in %j -> () {
        %slot = softmax.slot %block
        %e = softmax.load %kept[%slot] {padded} : memref<?xf32>
        %p = arith.divf %e, %total : f32
        softmax.store %p, %Y[%i, %block] : memref<?x?xf32>
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// The ends of a task's rows are written the usual way, and all between by whole lines.
// CHECK-LABEL: @whole_lines
// CHECK-SAME: %[[Y:[a-z0-9]+]]: memref<?x?xf32>, %{{[a-z0-9]+}}: index,
// CHECK: %[[LINES:.*]] = memref.alloca() {alignment = 64 : i64} : memref<104xf32>
// CHECK: softmax.sweep
// CHECK: softmax.store %{{.*}}, %[[LINES]]
// CHECK: softmax.store %{{.*}}, %[[Y]][{{.*}}] : memref
// CHECK: softmax.range {{.*}}<lanes = 16, simd = 16, whole>
// CHECK: softmax.store %{{.*}}, %[[Y]][{{.*}}] {alignment = 64 : i64, nontemporal}
// CHECK: softmax.store %{{.*}}, %[[Y]][{{.*}}] : memref
func.func @whole_lines(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64, lanes = 8, simd = 8>
      softmax.sweep %block in %j -> () {
        %x = softmax.load %X[%i, %block] : memref<?x?xf32>
        softmax.store %x, %Y[%i, %block] {nontemporal} : memref<?x?xf32>
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}

// -----

// An addition, a range that does not start at 0, and a block that is too long for the stack.
// CHECK-LABEL: @not_collected
// CHECK-NOT: memref.{{alloca|view}}
// CHECK-COUNT-3: softmax.store {{.*}}nontemporal
func.func @not_collected(%Y: memref<?x?xf32>, %rows: index, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64, lanes = 8, simd = 8>
      softmax.sweep %block in %j -> () {
        softmax.store %x, %Y[%i, %block] {adds, nontemporal} : memref<?x?xf32>
      }
      %late = softmax.range %c1 to %n <block = 64, lanes = 8, simd = 8>
      softmax.sweep %block in %late -> () {
        softmax.store %x, %Y[%i, %block] {nontemporal} : memref<?x?xf32>
      }
      %long = softmax.range %c0 to %n <block = 1073741824, lanes = 8, simd = 8>
      softmax.sweep %block in %long -> () {
        softmax.store %x, %Y[%i, %block] {nontemporal} : memref<?x?xf32>
      }
    }
    softmax.yield
  } {after = "decompose"}
  return
}
