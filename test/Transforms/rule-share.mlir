// RUN: softmax-opt %s --softmax-online --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>
!square = tensor<?x?xf32>

// A weight that both ops have is summed once.
// CHECK-LABEL: func.func @shared(
// CHECK-NOT: softmax.online
// CHECK: %[[M:[^ ]+]], %[[W:[^ ]+]], %[[X:[^ ]+]] = softmax.online %x weights(%y, %x) over %i block 8
// CHECK-NEXT: arith.addf %[[M]], %[[W]]
// CHECK-NEXT: arith.subf %[[X]], %[[W]]
func.func @shared(%n: index, %X: !row, %W: !row, %Y: !one, %Z: !one) -> (!one, !one) {
  %r:2 = softmax.kernel (%j < %n)
      ins(%x = %X[%j] : !row, %w = %W[%j] : !row)
      outs(%Y[] : !one, %Z[] : !one) {
    %m1, %a1 = softmax.online %x weights(%w) over %j : f32
    %m2, %a2, %b2 = softmax.online %x weights(%x, %w) over %j block 8 : f32
    %y = arith.addf %m1, %a1 : f32
    %z = arith.subf %a2, %b2 : f32
    softmax.yield %y, %z : f32, f32
  }
  return %r#0, %r#1 : !one, !one
}

// CHECK-LABEL: func.func @other_score(
// CHECK-COUNT-2: softmax.online
func.func @other_score(%n: index, %X: !row, %W: !row, %Y: !one, %Z: !one) -> (!one, !one) {
  %r:2 = softmax.kernel (%j < %n)
      ins(%x = %X[%j] : !row, %w = %W[%j] : !row)
      outs(%Y[] : !one, %Z[] : !one) {
    %m1, %a1 = softmax.online %x weights(%w) over %j : f32
    %m2, %a2 = softmax.online %w weights(%w) over %j : f32
    softmax.yield %a1, %a2 : f32, f32
  }
  return %r#0, %r#1 : !one, !one
}

// CHECK-LABEL: func.func @other_block(
// CHECK-COUNT-2: softmax.online
func.func @other_block(%n: index, %X: !row, %W: !row, %Y: !one, %Z: !one) -> (!one, !one) {
  %r:2 = softmax.kernel (%j < %n)
      ins(%x = %X[%j] : !row, %w = %W[%j] : !row)
      outs(%Y[] : !one, %Z[] : !one) {
    %m1, %a1 = softmax.online %x weights(%w) over %j block 4 : f32
    %m2, %a2 = softmax.online %x weights(%x) over %j block 8 : f32
    softmax.yield %a1, %a2 : f32, f32
  }
  return %r#0, %r#1 : !one, !one
}

// One op cannot wait for its own result.
// CHECK-LABEL: func.func @dependent(
// CHECK-COUNT-2: softmax.online
func.func @dependent(%n: index, %X: !row, %Y: !one, %Z: !one) -> (!one, !one) {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r:2 = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one, %Z[] : !one) {
    %m1, %a1 = softmax.online %x weights(%x) over %j : f32
    %t = arith.subf %x, %m1 : f32
    %m2, %a2 = softmax.online %x weights(%t) over %j : f32
    softmax.yield %a1, %a2 : f32, f32
  }
  return %r#0, %r#1 : !one, !one
}

// CHECK-LABEL: func.func @other_axis(
// CHECK-COUNT-2: softmax.online
func.func @other_axis(%n: index, %X: !square, %Y: !square) -> !square {
  // expected-remark @below {{sweeps along axis 1: 2 -> 2}}
  %r = softmax.kernel (%i < %n, %j < %n)
      ins(%x = %X[%i, %j] : !square)
      outs(%Y[%i, %j] : !square) {
    %m1, %a1 = softmax.online %x weights(%x) over %i : f32
    %m2, %a2 = softmax.online %x weights(%x) over %j : f32
    %y = arith.addf %a1, %a2 : f32
    softmax.yield %y : f32
  }
  return %r : !square
}
