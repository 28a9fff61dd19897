// RUN: softmax-opt %s --softmax-online --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// CHECK-LABEL: func.func @quotient(
// CHECK: %[[M:[^ ]+]], %[[A:[^ ]+]] = softmax.online %x weights(%cst{{.*}}) over %i
// CHECK: %[[D:[^ ]+]] = arith.mulf
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK-NEXT: %[[L:[^ ]+]] = math.log %[[D]]
// CHECK-NEXT: %[[Y:[^ ]+]] = arith.subf %[[T]], %[[L]]
// CHECK-NEXT: yield %[[Y]]
func.func @quotient(%n: index, %X: !row, %Y: !row) -> !row {
  // expected-remark @below {{sweeps along axis 0: 3 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %y = math.log %p : f32
    softmax.yield %y : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @reciprocal(
// CHECK: %[[M:[^ ]+]], %[[A:[^ ]+]] = softmax.online %x weights(%cst{{.*}}) over %i
// CHECK: %[[D:[^ ]+]] = arith.mulf
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK-NEXT: %[[L:[^ ]+]] = math.log %[[D]]
// CHECK-NEXT: %[[Y:[^ ]+]] = arith.subf %[[T]], %[[L]]
// CHECK-NEXT: yield %[[Y]]
func.func @reciprocal(%n: index, %X: !row, %Y: !row) -> !row {
  %one = arith.constant 1.0 : f32
  // expected-remark @below {{sweeps along axis 0: 3 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %inverse = arith.divf %one, %d : f32
    %p = arith.mulf %e, %inverse : f32
    %y = math.log %p : f32
    softmax.yield %y : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @picked_quotient(
// CHECK: %[[T:[^ ]+]] = arith.subf %x,
// CHECK: %[[S:[^ ]+]] = softmax.pick %[[T]] at %arg2
// CHECK: %[[L:[^ ]+]] = math.log
// CHECK: %[[Y:[^ ]+]] = arith.subf %[[S]], %[[L]]
// CHECK: yield %[[Y]]
func.func @picked_quotient(%n: index, %X: !row, %label: index, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %picked = softmax.pick %p at %label over %j : f32
    %y = math.log %picked : f32
    softmax.yield %y : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @picked_numerator(
// CHECK: %[[T:[^ ]+]] = arith.subf %x,
// CHECK: %[[S:[^ ]+]] = softmax.pick %[[T]] at %arg2
// CHECK: %[[L:[^ ]+]] = math.log
// CHECK: %[[Y:[^ ]+]] = arith.subf %[[S]], %[[L]]
// CHECK: yield %[[Y]]
func.func @picked_numerator(%n: index, %X: !row, %label: index, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %picked = softmax.pick %e at %label over %j : f32
    %p = arith.divf %picked, %d : f32
    %y = math.log %p : f32
    softmax.yield %y : f32
  }
  return %r : !one
}

// Element-wise arithmetic is left as written.
// CHECK-LABEL: func.func @no_collective(
// CHECK: %[[P:[^ ]+]] = arith.divf
// CHECK-NEXT: math.log %[[P]]
func.func @no_collective(%n: index, %X: !row, %W: !row, %Y: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[%j] : !row) {
    %e = math.exp %x : f32
    %p = arith.divf %e, %w : f32
    %y = math.log %p : f32
    softmax.yield %y : f32
  }
  return %r : !row
}
