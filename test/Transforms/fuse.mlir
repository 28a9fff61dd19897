// RUN: softmax-opt %s --convert-linalg-to-softmax --softmax-expand --softmax-fuse | FileCheck %s

!rows = tensor<4x8xf32>

// CHECK-LABEL: func.func @producer_and_consumer(
// CHECK: %[[Y:[^ ]+]] = softmax.kernel
// CHECK-NEXT: ins(%{{[^ ]+}} = %arg0[%i, %j] : tensor<4x8xf32>)
// CHECK: math.tanh
// CHECK: softmax.reduce max
// CHECK: math.sqrt
// CHECK-NOT: softmax.kernel
// CHECK: return %[[Y]]
func.func @producer_and_consumer(%x: !rows) -> !rows {
  %s = math.tanh %x : !rows
  %p = softmax.softmax %s axis(1) : !rows
  %y = math.sqrt %p : !rows
  return %y : !rows
}

// CHECK-LABEL: func.func @cheap_value_is_repeated(
// CHECK-COUNT-2: arith.negf
// CHECK-NOT: softmax.kernel
func.func @cheap_value_is_repeated(%x: !rows) -> (!rows, !rows) {
  %s = arith.negf %x : !rows
  %a = softmax.softmax %s axis(0) : !rows
  %b = softmax.softmax %s axis(1) : !rows
  return %a, %b : !rows, !rows
}

// CHECK-LABEL: func.func @costly_value_is_kept(
// CHECK: %[[FIRST:[^ ]+]]:2 = softmax.kernel
// CHECK: math.tanh
// CHECK: softmax.kernel
// CHECK-NEXT: ins(%{{[^ ]+}} = %[[FIRST]]#1[
// CHECK-NOT: math.tanh
func.func @costly_value_is_kept(%x: !rows) -> (!rows, !rows) {
  %s = math.tanh %x : !rows
  %a = softmax.softmax %s axis(0) : !rows
  %b = softmax.softmax %s axis(1) : !rows
  return %a, %b : !rows, !rows
}

// CHECK-LABEL: func.func @reshape_of_batch_axes(
// CHECK-NOT: _shape
// CHECK: %[[Y:[^ ]+]] = softmax.kernel
// CHECK-NOT: softmax.kernel
// CHECK: return %[[Y]]
func.func @reshape_of_batch_axes(%x: tensor<2x2x8xf32>) -> tensor<2x2x8xf32> {
  %s = math.tanh %x : tensor<2x2x8xf32>
  %flat = tensor.collapse_shape %s [[0, 1], [2]] : tensor<2x2x8xf32> into !rows
  %p = softmax.softmax %flat axis(1) : !rows
  %y = tensor.expand_shape %p [[0, 1], [2]] output_shape [2, 2, 8] : !rows into tensor<2x2x8xf32>
  return %y : tensor<2x2x8xf32>
}

// CHECK-LABEL: func.func @reshape_of_the_reduced_axis(
// CHECK: softmax.kernel
// CHECK: tensor.collapse_shape
// CHECK: softmax.kernel
func.func @reshape_of_the_reduced_axis(%x: tensor<4x2x4xf32>) -> !rows {
  %s = math.tanh %x : tensor<4x2x4xf32>
  %flat = tensor.collapse_shape %s [[0], [1, 2]] : tensor<4x2x4xf32> into !rows
  %p = softmax.softmax %flat axis(1) : !rows
  return %p : !rows
}

// Dividing an index twice is no index, so the grouped read stays apart.
// CHECK-LABEL: func.func @divided_indices(
// CHECK-COUNT-2: floordiv
func.func @divided_indices(%X: tensor<2xf32>, %Y: tensor<4xf32>, %Z: tensor<8xf32>) -> tensor<8xf32> {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%i < %c4) ins(%x = %X[%i floordiv %c2] : tensor<2xf32>)
      outs(%Y[%i] : tensor<4xf32>) {
    softmax.yield %x : f32
  }
  %z = softmax.kernel (%i < %c8) ins(%x = %y[%i floordiv %c2] : tensor<4xf32>)
      outs(%Z[%i] : tensor<8xf32>) {
    softmax.yield %x : f32
  }
  return %z : tensor<8xf32>
}

// Neither reads the other, but they sweep the same rows.
// CHECK-LABEL: func.func @siblings(
// CHECK: softmax.kernel
// CHECK-NOT: softmax.kernel
// CHECK: return
func.func @siblings(%X: !rows, %A: tensor<4xf32>, %B: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %a = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !rows) outs(%A[%i] : tensor<4xf32>) {
    %m = softmax.reduce max %x over %j : f32
    softmax.yield %m : f32
  }
  %b = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !rows) outs(%B[%i] : tensor<4xf32>) {
    %s = softmax.reduce add %x over %j : f32
    softmax.yield %s : f32
  }
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// These do not.
// CHECK-LABEL: func.func @rows_and_columns(
// CHECK-COUNT-2: softmax.kernel
// CHECK-NOT: softmax.kernel
// CHECK: return
func.func @rows_and_columns(%X: !rows, %A: tensor<4xf32>, %B: tensor<8xf32>) -> (tensor<4xf32>, tensor<8xf32>) {
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %a = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !rows) outs(%A[%i] : tensor<4xf32>) {
    %m = softmax.reduce max %x over %j : f32
    softmax.yield %m : f32
  }
  %b = softmax.kernel (%i < %c4, %j < %c8) ins(%x = %X[%i, %j] : !rows) outs(%B[%j] : tensor<8xf32>) {
    %s = softmax.reduce add %x over %i : f32
    softmax.yield %s : f32
  }
  return %a, %b : tensor<4xf32>, tensor<8xf32>
}
