// RUN: softmax-opt %s --softmax-stabilize | FileCheck %s

!row = tensor<?xf32>

// CHECK-LABEL: func.func @selected(
// CHECK: %[[S:[^ ]+]] = arith.select %{{.+}}, %{{.+}}, %x
// CHECK: %[[E:[^ ]+]] = math.exp %[[S]]
// CHECK: softmax.yield %[[E]]
func.func @selected(%n: index, %X: !row, %Y: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[%j] : !row) {
    %zero = arith.constant 0.0 : f32
    %c = arith.cmpf olt, %y, %zero : f32
    %e = math.exp %x : f32
    %kept = arith.select %c, %zero, %e : f32
    softmax.yield %kept : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @boolean_factor(
// CHECK: %[[S:[^ ]+]] = arith.select %{{.+}}, %x,
// CHECK: math.exp %[[S]]
// CHECK-NOT: arith.mulf
func.func @boolean_factor(%n: index, %X: !row, %Y: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[%j] : !row) {
    %zero = arith.constant 0.0 : f32
    %c = arith.cmpf olt, %y, %zero : f32
    %e = math.exp %x : f32
    %w = arith.uitofp %c : i1 to f32
    %kept = arith.mulf %w, %e : f32
    softmax.yield %kept : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @other_value(
// CHECK: math.exp %x
func.func @other_value(%n: index, %X: !row, %Y: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[%j] : !row) {
    %zero = arith.constant 0.0 : f32
    %c = arith.cmpf olt, %y, %zero : f32
    %e = math.exp %x : f32
    %kept = arith.select %c, %y, %e : f32
    softmax.yield %kept : f32
  }
  return %r : !row
}

// A float that is 0 still has a gradient.
// CHECK-LABEL: func.func @float_factor(
// CHECK: math.exp %x
func.func @float_factor(%n: index, %X: !row, %Y: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[%j] : !row) {
    %e = math.exp %x : f32
    %kept = arith.mulf %y, %e : f32
    softmax.yield %kept : f32
  }
  return %r : !row
}
