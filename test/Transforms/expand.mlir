// RUN: softmax-opt %s --softmax-expand --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @middle_axis(
// CHECK: %[[ROWS:.+]] = tensor.dim %arg0, %c0
// CHECK: %[[Y:.+]] = tensor.empty(%[[ROWS]]) : tensor<?x4x5xf64>
// CHECK: softmax.kernel (%i < %[[ROWS]], %j < %c4, %k < %c5)
// CHECK-NEXT: ins(%x = %arg0[%i, %j, %k] :
// CHECK-NEXT: outs(%[[Y]][%i, %j, %k] :
// CHECK-NEXT: %max = softmax.reduce max %x over %j : f64
// CHECK-NEXT: %[[T:.+]] = arith.subf %x, %max
// CHECK-NEXT: %[[E:.+]] = math.exp %[[T]]
// CHECK-NEXT: %sum = softmax.reduce add %[[E]] over %j
// CHECK-NEXT: %[[P:.+]] = arith.divf %[[E]], %sum
// CHECK-NEXT: softmax.yield %[[P]]
func.func @middle_axis(%x: tensor<?x4x5xf64>) -> tensor<?x4x5xf64> {
  %y = softmax.softmax %x axis(-2) : tensor<?x4x5xf64>
  return %y : tensor<?x4x5xf64>
}

// A NaN max is not -inf, so its row stays NaN.
// CHECK-LABEL: func.func @zero_masked_rows(
// CHECK: %[[LOWEST:.+]] = arith.constant 0xFF800000
// CHECK: %[[MASKED:.+]] = arith.cmpf oeq, %max, %[[LOWEST]]
// CHECK: %[[ZERO:.+]] = arith.constant 0.0
// CHECK: %[[R:.+]] = arith.select %[[MASKED]], %[[ZERO]], %max
// CHECK: %[[T:.+]] = arith.subf %x, %[[R]]
// CHECK: %[[E:.+]] = math.exp %[[T]]
// CHECK: %[[ONE:.+]] = arith.constant 1.0
// CHECK: %[[D:.+]] = arith.select %[[MASKED]], %[[ONE]], %sum
// CHECK: %[[P:.+]] = arith.divf %[[E]], %[[D]]
// CHECK-NEXT: softmax.yield %[[P]]
func.func @zero_masked_rows(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = softmax.softmax %x axis(0) zero_masked_rows : tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func.func @log_softmax_bf16(
// CHECK: %[[S:.+]] = arith.extf %x : bf16 to f32
// CHECK: %[[T:.+]] = arith.subf %[[S]], %max : f32
// CHECK: %[[L:.+]] = math.log %sum : f32
// CHECK: %[[WIDE:.+]] = arith.subf %[[T]], %[[L]]
// CHECK: %[[Y:.+]] = arith.truncf %[[WIDE]] : f32 to bf16
// CHECK-NEXT: softmax.yield %[[Y]]
func.func @log_softmax_bf16(%x: tensor<8xbf16>) -> tensor<8xbf16> {
  %y = softmax.log_softmax %x axis(0) : tensor<8xbf16>
  return %y : tensor<8xbf16>
}

// The destination gives its size, and is not written.
// CHECK-LABEL: func.func @linalg(
// CHECK: %[[SIZE:.+]] = tensor.dim %arg1
// CHECK: %[[Y:.+]] = tensor.empty(%[[SIZE]])
// CHECK: outs(%[[Y]][%i, %j] :
// CHECK: softmax.reduce add %{{.+}} over %i : f32
func.func @linalg(%x: tensor<?x3xf16>, %init: tensor<?x3xf16>) -> tensor<?x3xf16> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<?x3xf16>) outs(%init : tensor<?x3xf16>)
      -> tensor<?x3xf16>
  return %y : tensor<?x3xf16>
}

// -----

func.func @memref(%x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @below {{is supported on tensors only}}
  linalg.softmax dimension(0) ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @integers(%x: tensor<4xi32>) {
  // expected-error @below {{needs elements of f16, bf16, f32 or f64, but has 'i32'}}
  %y = linalg.softmax dimension(0) ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

!deep = tensor<1x1x1x1x1x1x1x1x2xf32>
func.func @rank(%x: !deep) {
  // expected-error @below {{has rank 9, over the limit of 8}}
  %y = linalg.softmax dimension(0) ins(%x : !deep) outs(%x : !deep) -> !deep
  return
}

// -----

// The rules see a contraction as the sum that it is.
// CHECK-LABEL: @contraction
// CHECK: %[[TERM:.*]] = arith.mulf %x, %x fastmath<contract> : bf16
// CHECK: %[[SEEN:.*]] = arith.select %y, %[[TERM]], %{{.*}} : bf16
// CHECK: softmax.reduce add %[[SEEN]] over %i
func.func @contraction(%X: tensor<8xbf16>, %M: tensor<8xi1>, %Y: tensor<bf16>) -> tensor<bf16> {
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%j < %c8) ins(%x = %X[%j] : tensor<8xbf16>, %m = %M[%j] : tensor<8xi1>)
      outs(%Y[] : tensor<bf16>) {
    %sum = softmax.contract %x, %x over %j where %m : bf16
    softmax.yield %sum : bf16
  }
  return %y : tensor<bf16>
}

// -----

// A product that is a score too stays rounded.
// CHECK-LABEL: @shared_product
// CHECK: arith.mulf %x, %x : bf16
func.func @shared_product(%X: tensor<8xbf16>, %Y: tensor<bf16>) -> tensor<bf16> {
  %c8 = arith.constant 8 : index
  %y = softmax.kernel (%j < %c8) ins(%x = %X[%j] : tensor<8xbf16>) outs(%Y[] : tensor<bf16>) {
    %square = arith.mulf %x, %x : bf16
    %sum = softmax.reduce add %square over %j : bf16
    %max = softmax.reduce max %square over %j : bf16
    %share = arith.divf %max, %sum : bf16
    softmax.yield %share : bf16
  }
  return %y : tensor<bf16>
}
