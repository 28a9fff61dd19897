// RUN: softmax-opt %s --softmax-hoist=factors=true --canonicalize | FileCheck %s
// RUN: softmax-opt %s --softmax-hoist --canonicalize | FileCheck %s --check-prefix=PLAIN

!half = tensor<64x64xf16>
!wide = tensor<64x64xf32>

// CHECK-LABEL: @scale_leaves_the_sum
// CHECK: %[[A:.+]] = arith.extf
// CHECK: %[[B:.+]] = arith.extf
// CHECK: %[[TERM:.+]] = arith.mulf %[[A]], %[[B]]
// CHECK: %[[SUM:.+]] = softmax.reduce add %[[TERM]]
// CHECK: arith.mulf %[[SUM]], %arg2
// PLAIN-LABEL: @scale_leaves_the_sum
// PLAIN: arith.mulf %{{.+}}, %arg2
// PLAIN: softmax.reduce add
func.func @scale_leaves_the_sum(%A: !half, %B: !half, %c: f32) -> !wide {
  %n = arith.constant 64 : index
  %Y = tensor.empty() : !wide
  %y = softmax.kernel (%i < %n, %j < %n, %d < %n)
      ins(%a = %A[%i, %d] : !half, %b = %B[%j, %d] : !half) outs(%Y[%i, %j] : !wide) {
    %wide_a = arith.extf %a : f16 to f32
    %wide_b = arith.extf %b : f16 to f32
    %scaled = arith.mulf %wide_a, %c : f32
    %term = arith.mulf %scaled, %wide_b : f32
    %sum = softmax.reduce add %term over %d : f32
    softmax.yield %sum : f32
  }
  return %y : !wide
}

// A scale that varies along the sum goes to the factor that is wide already.
// CHECK-LABEL: @scale_changes_sides
// CHECK: %[[A:.+]] = arith.extf
// CHECK: %[[SCALED:.+]] = arith.divf %y, %z
// CHECK: arith.mulf %[[A]], %[[SCALED]]
func.func @scale_changes_sides(%A: !half, %B: !wide, %C: tensor<64xf32>) -> !wide {
  %n = arith.constant 64 : index
  %Y = tensor.empty() : !wide
  %y = softmax.kernel (%i < %n, %j < %n, %d < %n)
      ins(%a = %A[%i, %d] : !half, %b = %B[%j, %d] : !wide, %c = %C[%d] : tensor<64xf32>)
      outs(%Y[%i, %j] : !wide) {
    %wide_a = arith.extf %a : f16 to f32
    %scaled = arith.divf %wide_a, %c : f32
    %term = arith.mulf %scaled, %b : f32
    %sum = softmax.reduce add %term over %d : f32
    softmax.yield %sum : f32
  }
  return %y : !wide
}
