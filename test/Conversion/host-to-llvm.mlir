// RUN: softmax-opt %s --split-input-file --verify-diagnostics --convert-softmax-host-to-llvm | FileCheck %s

// A failure frees what is live, and returns before the launch.
// CHECK-LABEL: llvm.func @entry
// CHECK-SAME: (%[[CALL:.*]]: !llvm.ptr, %{{.*}}: !llvm.ptr) {
// CHECK: llvm.call @softmaxRtAllocateTemporary(%[[CALL]],
// CHECK: llvm.call @softmaxRtFail(%[[CALL]],
// CHECK: llvm.call @softmaxRtFreeTemporary(%[[CALL]],
// CHECK-NEXT: llvm.return
// CHECK: %[[TASK:.*]] = llvm.mlir.addressof @entry.task0
// CHECK: llvm.call @softmaxRtParallelFor(%[[CALL]], %[[TASK]],
// CHECK: llvm.call @softmaxRtFreeTemporary(%[[CALL]],
// CHECK: llvm.func internal @entry.task0
// CHECK: llvm.store
func.func @entry(%n: index, %ok: i1, %value: f32) {
  %buffer = memref.alloc(%n) : memref<?xf32>
  softmax.require %ok, "{0} is wrong"(%n, %n)
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    memref.store %value, %buffer[%first] : memref<?xf32>
    softmax.yield
  }
  memref.dealloc %buffer : memref<?xf32>
  return
}

// -----

// expected-error @+1 {{has a name that the runtime or LLVM reserves}}
func.func @softmaxRtFail() {
  return
}

// -----

// expected-error @+1 {{has results; run --softmax-bufferize first}}
func.func @returns(%x: f32) -> f32 {
  return %x : f32
}
