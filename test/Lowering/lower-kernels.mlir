// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-lower-kernels --canonicalize \
// RUN:   --cse | FileCheck %s

// The first schedule that fits runs, and a call that fits none fails.
// CHECK-LABEL: @choice
// CHECK: arith.cmpi slt, %{{.*}}, %c129
// CHECK: scf.if
// CHECK: softmax.all_reduce %{{.*}} workers 4 stride 1
// CHECK: } else {
// CHECK: softmax.require {{.*}}do not meet the schedule's conditions
// CHECK: softmax.all_reduce %{{.*}} workers 128 stride 1
// CHECK: } {cluster = 2 : i64, threads = 64 : i64}
func.func @choice(%X: memref<?xf32>, %Y: memref<f32>, %n: index) {
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%Y[] : memref<f32>)
      schedule [#softmax.schedule<workers = 4, residency = registers>,
                #softmax.schedule<workers = 64, cluster = 2, capacity = 100000>] {
    %sum = softmax.reduce add %x over %j : f32
    softmax.yield %sum : f32
  }
  return
}

// -----

// A split row meets in a workspace, between two launches.
// CHECK-LABEL: @split
// CHECK: %[[PARTIALS:.*]] = memref.alloc
// CHECK: softmax.launch %c4
// CHECK: memref.store %{{.*}}, %[[PARTIALS]]
// CHECK: softmax.launch %c1
// CHECK-COUNT-4: memref.load %[[PARTIALS]]
// CHECK: memref.dealloc %[[PARTIALS]]
func.func @split(%X: memref<?xf32>, %Y: memref<f32>, %n: index) {
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%Y[] : memref<f32>)
      schedule [#softmax.schedule<splits = 4>] {
    %max = softmax.reduce max %x over %j : f32
    softmax.yield %max : f32
  }
  return
}

// -----

// A ragged tile is masked where it enters the sum, not only where it is loaded.
// CHECK-LABEL: @ragged
// CHECK: %[[MASK:.*]] = vector.create_mask
// CHECK: vector.maskedload
// CHECK: %[[TERM:.*]] = math.exp %{{[0-9]+}} : vector<8xf32>
// CHECK: arith.select %[[MASK]], %[[TERM]]
func.func @ragged(%X: memref<?xf32>, %Y: memref<f32>, %n: index) {
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%Y[] : memref<f32>)
      schedule [#softmax.schedule<width = 8, simd = 8>] {
    %exp = math.exp %x fastmath<fast> : f32
    %sum = softmax.reduce add %exp over %j : f32
    softmax.yield %sum : f32
  }
  return
}

// -----

func.func @no_schedule(%X: memref<?xf32>, %n: index) {
  // expected-error @+1 {{has no schedule; run --softmax-schedule first}}
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%X[%j] : memref<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @on_tensors(%X: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  // expected-error @+1 {{is on tensors; run --softmax-bufferize first}}
  %y = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return %y : tensor<?xf32>
}

// -----

func.func @narrow(%X: memref<?xf16>, %Y: memref<f16>, %n: index) {
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf16>) outs(%Y[] : memref<f16>)
      schedule [#softmax.schedule<>] {
    // expected-error @+1 {{is on 16-bit floats; run --softmax-widen first}}
    %sum = softmax.reduce add %x over %j : f16
    softmax.yield %sum : f16
  }
  return
}

// -----

func.func @foreign_op(%Y: memref<?xindex>, %n: index) {
  softmax.kernel (%j < %n) outs(%Y[%j] : memref<?xindex>) schedule [#softmax.schedule<>] {
    // expected-error @+1 {{is not supported in a kernel, which may hold the ops of softmax, arith and math}}
    %square = index.mul %j, %j
    softmax.yield %square : index
  }
  return
}

// -----

func.func @across_the_row(%X: memref<?xf32>, %n: index) {
  // expected-error @+1 {{'across' must be an axis of every output, and neither the row's nor a merged one}}
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%X[%j] : memref<?xf32>)
      schedule [#softmax.schedule<across = 0>] {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @depth_without_a_product(%X: memref<?xf32>, %n: index) {
  // expected-error @+1 {{'depth' needs a sweep that sums products}}
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%X[%j] : memref<?xf32>)
      schedule [#softmax.schedule<depth = 4>] {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @split_top_k(%X: memref<?xf32>, %Y: memref<?xf32>, %n: index, %k: index) {
  // expected-error @+1 {{its top_k, threshold or search needs 'splits' = 1}}
  softmax.kernel (%j < %n, %r < %k) ins(%x = %X[%j] : memref<?xf32>) outs(%Y[%r] : memref<?xf32>)
      schedule [#softmax.schedule<splits = 2>] {
    %best, %where = softmax.top_k %x over %j into %r : f32
    softmax.yield %best : f32
  }
  return
}
