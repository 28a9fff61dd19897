// Every op prints as it parses: as text, in the generic form and through bytecode.
// RUN: softmax-opt %s | softmax-opt | FileCheck %s
// RUN: softmax-opt %s --mlir-print-op-generic | softmax-opt | FileCheck %s
// RUN: softmax-opt %s --emit-bytecode | softmax-opt | FileCheck %s

// CHECK-LABEL: func.func @one_line(
// CHECK-NEXT: softmax.softmax %arg0 axis(-1) : tensor<?x8xbf16>
// CHECK-NEXT: softmax.softmax %0 axis(0) zero_masked_rows : tensor<?x8xbf16>
// CHECK-NEXT: softmax.log_softmax %1 axis(1) : tensor<?x8xbf16>
func.func @one_line(%x: tensor<?x8xbf16>) -> tensor<?x8xbf16> {
  %a = softmax.softmax %x axis(-1) : tensor<?x8xbf16>
  %b = softmax.softmax %a axis(0) zero_masked_rows : tensor<?x8xbf16>
  %c = softmax.log_softmax %b axis(1) : tensor<?x8xbf16>
  return %c : tensor<?x8xbf16>
}

// CHECK-LABEL: func.func @indices(
// CHECK-NEXT: softmax.kernel (%i < %arg0, %j < %arg0)
// CHECK-NEXT: ins(%x = %arg2[%j, %i floordiv %arg1] : tensor<?x?xf32>,
// CHECK-SAME: %y = %arg3[0, %j] : tensor<1x?xi1>)
// CHECK-NEXT: outs(%arg2[%i, %j] : tensor<?x?xf32>, %arg3[0, %j] : tensor<1x?xi1>)
// CHECK-SAME: attributes {label = "kept"} {
// CHECK-NEXT: softmax.yield %x, %y : f32, i1
func.func @indices(%n: index, %group: index, %X: tensor<?x?xf32>, %M: tensor<1x?xi1>) {
  %r:2 = softmax.kernel (%a < %n, %b < %n)
      ins(%v = %X[%b, %a floordiv %group] : tensor<?x?xf32>, %m = %M[0, %b] : tensor<1x?xi1>)
      outs(%X[%a, %b] : tensor<?x?xf32>, %M[0, %b] : tensor<1x?xi1>) attributes {label = "kept"} {
    softmax.yield %v, %m : f32, i1
  }
  return
}

// CHECK-LABEL: func.func @no_axes(
// CHECK-NEXT: softmax.kernel ()
// CHECK-NEXT: outs(%arg1[] : memref<f32>) {
func.func @no_axes(%x: f32, %Y: memref<f32>) {
  softmax.kernel () outs(%Y[] : memref<f32>) {
    softmax.yield %x : f32
  }
  return
}

// CHECK-LABEL: func.func @schedules(
// CHECK: schedule [#softmax.schedule<width = 4, workers = 128, blocked = true,
// CHECK-SAME: residency = registers, capacity = 4096, alignment = whole>, #softmax.schedule<>] {
func.func @schedules(%n: index, %X: memref<?xf32>) {
  softmax.kernel (%j < %n) ins(%x = %X[%j] : memref<?xf32>) outs(%X[%j] : memref<?xf32>)
      schedule [#softmax.schedule<width = 4, workers = 128, block = 32, blocked = true,
                                  residency = registers, capacity = 4096, alignment = whole>,
                #softmax.schedule<>] {
    softmax.yield %x : f32
  }
  return
}

// CHECK-LABEL: func.func @collectives(
// CHECK: softmax.reduce add %x over %i : f32
// CHECK-NEXT: softmax.reduce max %x over %i : f32
// CHECK-NEXT: softmax.reduce min %i over %i : index
// CHECK-NEXT: softmax.reduce and %y over %i : i1
// CHECK-NEXT: softmax.reduce or %y over %i : i1
// CHECK-NEXT: %argmax = softmax.reduce argmax %x over %i : f32
// CHECK-NEXT: softmax.pick %x at %argmax over %i : f32
// CHECK-NEXT: softmax.online %x weights(%x) over %i : f32
// CHECK-NEXT: softmax.online %x weights(%x, %sum) over %i block 128 : f32
// CHECK-NEXT: softmax.moments %x over %i : f32
// CHECK-NEXT: softmax.moments %x rate(%sum) weights(%x) below(%x, %sum) around(%x) over %i {hides} : f32
// CHECK-NEXT: softmax.detach %x : f32
// CHECK-NEXT: softmax.top_k %x over %i into %j : f32
func.func @collectives(%n: index, %X: tensor<?xf32>, %B: tensor<?xi1>) {
  %r = softmax.kernel (%j < %n, %k < %n)
      ins(%x = %X[%j] : tensor<?xf32>, %b = %B[%j] : tensor<?xi1>) outs(%X[%k] : tensor<?xf32>) {
    %sum = softmax.reduce add %x over %j : f32
    %max = softmax.reduce max %x over %j : f32
    %min = softmax.reduce min %j over %j : index
    %all = softmax.reduce and %b over %j : i1
    %any = softmax.reduce or %b over %j : i1
    %at = softmax.reduce argmax %x over %j : f32
    %picked = softmax.pick %x at %at over %j : f32
    %one:2 = softmax.online %x weights(%x) over %j : f32
    %two:3 = softmax.online %x weights(%x, %sum) over %j block 128 : f32
    %plain:2 = softmax.moments %x over %j : f32
    %every:11 = softmax.moments %x rate(%sum) weights(%x) below(%x, %sum) around(%x) over %j {hides} : f32
    %fixed = softmax.detach %x : f32
    %best, %where = softmax.top_k %x over %j into %k : f32
    softmax.yield %best : f32
  }
  return
}

// CHECK-LABEL: func.func @loops(
// CHECK-NEXT: softmax.require %arg1, "{0} is not {1}"(%arg0, %arg0)
// CHECK-NEXT: softmax.launch %arg0 cost(%arg0) scratch(%arg0) {
// CHECK-NEXT: ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
// CHECK-NEXT: softmax.decay %arg3 : vector<8xf32>
// CHECK-NEXT: softmax.decay %arg2 bits 11 : f32
// CHECK-NEXT: softmax.merge lazy (%arg3, %0), (%0, %arg3) : vector<8xf32>
// CHECK-NEXT: softmax.all_reduce %arg2, %1 workers 64 stride 4 : f32, f32 {
// CHECK: softmax.merge (%{{.+}}, %{{.+}}), (%{{.+}}, %{{.+}}) : f32
// CHECK: } {cluster = 2 : i64, threads = 128 : i64}
func.func @loops(%n: index, %same: i1, %x: f32, %v: vector<8xf32>) {
  softmax.require %same, "{0} is not {1}"(%n, %n)
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    %w = softmax.decay %v : vector<8xf32>
    %y = softmax.decay %x bits 11 : f32
    %lazy:2 = softmax.merge lazy (%v, %w), (%w, %v) : vector<8xf32>
    %all:2 = softmax.all_reduce %x, %y workers 64 stride 4 : f32, f32 {
    ^bb0(%m1: f32, %d1: f32, %m2: f32, %d2: f32):
      %m, %d = softmax.merge (%m1, %d1), (%m2, %d2) : f32
      softmax.yield %m, %d : f32, f32
    }
    softmax.yield
  } {threads = 128, cluster = 2}
  return
}

// CHECK-LABEL: func.func @matrices(
// CHECK-NEXT: softmax.copy_async %arg0 from %arg1[%arg3] to %arg2[%arg3] : memref<?xf16>, memref<?xf16>
// CHECK-NEXT: softmax.await pending 1
// CHECK-NEXT: %[[A:.+]] = softmax.load_matrices %arg2[%arg3] {transposed} : memref<?xf16>
// CHECK-NEXT: softmax.mma f16 %[[A]], %arg4, %arg5
func.func @matrices(%bytes: i32, %global: memref<?xf16>, %shared: memref<?xf16>, %at: index,
                    %b: vector<2xi32>, %sums: vector<4xf32>) {
  softmax.copy_async %bytes from %global[%at] to %shared[%at] : memref<?xf16>, memref<?xf16>
  softmax.await pending 1
  %a = softmax.load_matrices %shared[%at] {transposed} : memref<?xf16>
  %next = softmax.mma f16 %a, %b, %sums
  return
}
