// RUN: softmax-opt %s --softmax-stabilize --softmax-stabilize | FileCheck %s

!row = tensor<?xf32>

// CHECK-LABEL: func.func @any_cap(
// CHECK: %[[R:[^ ]+]] = arith.divf %x
// CHECK: %[[CURVED:[^ ]+]] = arith.mulf
// CHECK: %[[SIZE:[^ ]+]] = math.absf %[[R]]
// CHECK-NEXT: %[[TINY:[^ ]+]] = arith.cmpf olt, %[[SIZE]]
// CHECK-NEXT: %[[Y:[^ ]+]] = arith.select %[[TINY]], %x, %[[CURVED]]
// CHECK-NEXT: yield %[[Y]]
func.func @any_cap(%n: index, %X: !row, %cap: f32) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %ratio = arith.divf %x, %cap : f32
    %tanh = math.tanh %ratio : f32
    %y = arith.mulf %cap, %tanh : f32
    softmax.yield %y : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @ordinary_constant(
// CHECK-NOT: arith.select
func.func @ordinary_constant(%n: index, %X: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %cap = arith.constant 50.0 : f32
    %ratio = arith.divf %x, %cap : f32
    %tanh = math.tanh %ratio : f32
    %y = arith.mulf %cap, %tanh : f32
    softmax.yield %y : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @other_factor(
// CHECK-NOT: arith.select
func.func @other_factor(%n: index, %X: !row, %cap: f32, %factor: f32) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%X[%j] : !row) {
    %ratio = arith.divf %x, %cap : f32
    %tanh = math.tanh %ratio : f32
    %y = arith.mulf %factor, %tanh : f32
    softmax.yield %y : f32
  }
  return %r : !row
}
