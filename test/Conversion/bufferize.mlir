// RUN: softmax-opt %s --split-input-file --verify-diagnostics --softmax-expand --softmax-bufferize \
// RUN:   --canonicalize | FileCheck %s

// CHECK-LABEL: @result_becomes_a_parameter
// CHECK-SAME: (%[[X:.*]]: memref<4x8xf32, strided<[?, 1]>>, %[[Y:.*]]: memref<4x8xf32>) {
// CHECK-NOT: alloc
// CHECK: ins(%{{.*}} = %[[X]][
// CHECK-NEXT: outs(%[[Y]][
// CHECK-NOT: softmax.kernel
func.func @result_becomes_a_parameter(%x: tensor<4x8xf32> {softmax.layout = strided<[?, 1]>})
    -> tensor<4x8xf32> {
  %y = softmax.softmax %x axis(1) : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: @temporary_is_freed_after_its_last_use
// CHECK: %[[T:.*]] = memref.alloc
// CHECK: outs(%[[T]][
// CHECK: ins(%{{.*}} = %[[T]][
// CHECK: memref.dealloc %[[T]]
func.func @temporary_is_freed_after_its_last_use(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %t = softmax.softmax %x axis(0) : tensor<4x8xf32>
  %y = softmax.softmax %t axis(1) : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: @in_place
// CHECK-NOT: alloc
// CHECK: return
func.func @in_place(%x: tensor<4x8xf32>) -> (tensor<4x8xf32> {softmax.in_place = 0}) {
  %y = softmax.softmax %x axis(1) : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

// -----

// Another worker still needs the element that a transposition would overwrite.
// CHECK-LABEL: @in_place_through_a_temporary
// CHECK: %[[T:.*]] = memref.alloc
// CHECK: outs(%[[T]][
// CHECK: ins(%{{.*}} = %[[T]][
// CHECK-NEXT: outs(%arg1[
func.func @in_place_through_a_temporary(%X: tensor<4x4xf32>)
    -> (tensor<4x4xf32> {softmax.in_place = 0}) {
  %n = arith.constant 4 : index
  %Y = tensor.empty() : tensor<4x4xf32>
  %y = softmax.kernel (%i < %n, %j < %n) ins(%x = %X[%j, %i] : tensor<4x4xf32>)
      outs(%Y[%i, %j] : tensor<4x4xf32>) {
    softmax.yield %x : f32
  }
  return %y : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: @copy_is_a_kernel
// CHECK: softmax.kernel
// CHECK-NOT: memref.copy
func.func @copy_is_a_kernel(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// -----

// expected-error @+1 {{must return ranked tensors, but result 1 is 'f32'}}
func.func @scalar_result(%x: f32) -> f32 {
  return %x : f32
}

// -----

// expected-error @+1 {{has no argument for the softmax.in_place of result 1}}
func.func @no_such_argument(%x: tensor<4xf32>) -> (tensor<4xf32> {softmax.in_place = 1}) {
  return %x : tensor<4xf32>
}
