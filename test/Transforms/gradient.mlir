// RUN: softmax-opt %s --split-input-file --softmax-expand --softmax-online --softmax-gradient | FileCheck %s
// RUN: softmax-opt %s --split-input-file --softmax-gradient="wrt=0 save=false of-sum=true" \
// RUN:   | FileCheck %s --check-prefix=PLAIN

// A max and a sum are saved for each row. The max needs no gradient, so nothing looks for it.
// CHECK-LABEL: func.func @softmax_forward(
// CHECK-SAME: -> (tensor<4x9xf32>, tensor<4xf32>, tensor<4xf32>)
// CHECK: softmax.online
// CHECK-LABEL: func.func @softmax_backward(
// CHECK-SAME: %arg0: tensor<4x9xf32>, %arg1: tensor<4xf32>, %arg2: tensor<4xf32>, %arg3: tensor<4x9xf32>) -> tensor<4x9xf32>
// CHECK-NOT: softmax.online
// CHECK-NOT: softmax.reduce
// CHECK: softmax.reduce add
// CHECK-NOT: softmax.reduce
// CHECK: return

// PLAIN: func.func @softmax_forward(%arg0: tensor<4x9xf32>) -> tensor<4x9xf32>
// PLAIN: func.func @softmax_backward(%arg0: tensor<4x9xf32>) -> tensor<4x9xf32>
// PLAIN: softmax.reduce max
func.func @softmax(%x: tensor<4x9xf32>) -> tensor<4x9xf32> {
  %y = softmax.softmax %x axis(1) : tensor<4x9xf32>
  return %y : tensor<4x9xf32>
}

// -----

// A loss at a label needs no sweep but the one that writes. Labels get no gradient.
// CHECK-LABEL: func.func @loss_backward(
// CHECK-SAME: -> tensor<9xbf16>
// CHECK-NOT: softmax.reduce
// CHECK: arith.cmpi eq, %i,
// CHECK-NOT: softmax.reduce
// CHECK: arith.truncf %{{.+}} : f32 to bf16
func.func @loss(%X: tensor<9xbf16>, %label: index) -> tensor<f32> {
  %n = arith.constant 9 : index
  %Y = tensor.empty() : tensor<f32>
  %y = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<9xbf16>) outs(%Y[] : tensor<f32>) {
    %s = arith.extf %x : bf16 to f32
    %m = softmax.reduce max %s over %j : f32
    %t = arith.subf %s, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %picked = softmax.pick %p at %label over %j : f32
    %log = math.log %picked : f32
    softmax.yield %log : f32
  }
  return %y : tensor<f32>
}

// -----

// A max that is a result shares its cotangent among ties, which are counted.
// CHECK-LABEL: func.func @largest_backward(
// CHECK: arith.cmpf oeq, %x, %y
// CHECK: softmax.reduce add
// CHECK: arith.divf
func.func @largest(%X: tensor<9xf32>) -> tensor<f32> {
  %n = arith.constant 9 : index
  %Y = tensor.empty() : tensor<f32>
  %y = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<9xf32>) outs(%Y[] : tensor<f32>) {
    %m = softmax.reduce max %x over %j : f32
    softmax.yield %m : f32
  }
  return %y : tensor<f32>
}

// -----

// What was broadcast is summed. A scalar's gradient has rank 0, and a detached value's is 0.
// CHECK-LABEL: func.func @broadcast_forward(
// CHECK-SAME: -> tensor<4x9xf32> attributes
// CHECK-LABEL: func.func @broadcast_backward(
// CHECK-SAME: -> (tensor<4x9xf32>, tensor<9xf32>, tensor<f32>)
// CHECK-DAG: softmax.reduce add %{{.+}} over %j
// CHECK-DAG: softmax.reduce add %{{.+}} over %i
// CHECK: softmax.yield %cst
func.func @broadcast(%X: tensor<4x9xf32>, %B: tensor<9xf32>, %t: f32) -> tensor<4x9xf32> {
  %rows = arith.constant 4 : index
  %n = arith.constant 9 : index
  %root = math.sqrt %t : f32
  %Y = tensor.empty() : tensor<4x9xf32>
  %y = softmax.kernel (%i < %rows, %j < %n)
      ins(%x = %X[%i, %j] : tensor<4x9xf32>, %b = %B[%j] : tensor<9xf32>) outs(%Y[%i, %j] : tensor<4x9xf32>) {
    %fixed = softmax.detach %x : f32
    %sum = arith.addf %fixed, %b : f32
    %scaled = arith.mulf %sum, %root : f32
    softmax.yield %scaled : f32
  }
  return %y : tensor<4x9xf32>
}

// -----

// The gradient of a slice is a slice, and no search.
// CHECK-LABEL: func.func @slice_backward(
// CHECK-NOT: softmax.reduce
// CHECK: softmax.pick
// CHECK-NOT: softmax.reduce
// CHECK: tensor.expand_shape
func.func @slice(%X: tensor<3x3xf32>, %first: index) -> tensor<5xf32> {
  %n = arith.constant 9 : index
  %k = arith.constant 5 : index
  %flat = tensor.collapse_shape %X [[0, 1]] : tensor<3x3xf32> into tensor<9xf32>
  %Y = tensor.empty() : tensor<5xf32>
  %y = softmax.kernel (%r < %k, %j < %n) ins(%x = %flat[%j] : tensor<9xf32>) outs(%Y[%r] : tensor<5xf32>) {
    %index = arith.addi %r, %first : index
    %picked = softmax.pick %x at %index over %j : f32
    softmax.yield %picked : f32
  }
  return %y : tensor<5xf32>
}
