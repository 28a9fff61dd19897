// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-dispatch | FileCheck %s

// The first plan whose conditions hold runs, and a call that meets none fails.
// CHECK-LABEL: @choice
// CHECK-SAME: %[[N:[a-z0-9]+]]: index)
// CHECK: %[[SHORT:.*]] = arith.cmpi slt, %[[N]], %c129
// CHECK: scf.if %[[SHORT]]
// CHECK: schedule [#softmax.plan<when = <capacity = 128>>]
// CHECK-SAME: attributes {dispatched}
// CHECK: } else {
// CHECK: arith.cmpi slt, %{{.*}}, %c9
// CHECK: softmax.require {{.*}}do not meet the schedule's conditions
// CHECK: schedule [#softmax.plan<when = <max_rows = 8>, workers = <workers = 64>>]
func.func @choice(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<when = <capacity = 128>>,
                #softmax.plan<when = <max_rows = 8>, workers = <workers = 64>>] {
    softmax.yield %x : f32
  }
  return
}

// -----

// The flat form is upgraded. With no condition, only an empty call is tested for.
// CHECK-LABEL: @flat
// CHECK: scf.if
// CHECK-NOT: {{scf.if|softmax.require}}
// CHECK: #softmax.plan<tiles = <width = 16, simd = 8, order = contiguous>, form = <blocked, quick_max, skip>>
func.func @flat(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.schedule<width = 16, simd = 8, blocked = true>] {
    softmax.yield %x : f32
  }
  return
}

// -----

// Alignment is a condition on the row's length, the strides and the addresses.
// CHECK-LABEL: @aligned
// CHECK-COUNT-2: memref.extract_aligned_pointer_as_index
// CHECK-COUNT-5: arith.remui %{{.*}}, %c4
// CHECK: softmax.require
func.func @aligned(%X: memref<?x?xf32>, %Y: memref<?x?xf32>, %rows: index, %n: index) {
  softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : memref<?x?xf32>) outs(%Y[%i, %j] : memref<?x?xf32>)
      schedule [#softmax.plan<when = <alignment = whole>, tiles = <width = 4>>] {
    softmax.yield %x : f32
  }
  return
}
