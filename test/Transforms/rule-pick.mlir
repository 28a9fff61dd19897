// RUN: softmax-opt %s --softmax-online --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// Out of range the sum is 0, where a pick is NaN.
// CHECK-LABEL: func.func @one_hot(
// CHECK-DAG: %[[OUT:[^ ]+]] = arith.cmpi uge, %arg2, %arg0
// CHECK-DAG: %[[V:[^ ]+]] = softmax.pick %x at %arg2 over %i
// CHECK: %[[ZERO:[^ ]+]] = arith.constant 0.0
// CHECK: %[[Y:[^ ]+]] = arith.select %[[OUT]], %[[ZERO]], %[[V]]
// CHECK: yield %[[Y]]
func.func @one_hot(%n: index, %X: !row, %label: index, %Y: !one) -> !one {
  %zero = arith.constant 0.0 : f32
  // expected-remark @below {{sweeps along axis 0: 1 -> 0}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %hit = arith.cmpi eq, %j, %label : index
    %v = arith.select %hit, %x, %zero : f32
    %a = softmax.reduce add %v over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @loss(
// CHECK-NOT: softmax.reduce
// CHECK: %[[LABEL:[^ ]+]] = arith.index_cast %arg2
// CHECK-NOT: softmax.reduce
// CHECK: softmax.pick %{{[^ ]+}} at %[[LABEL]]
func.func @loss(%n: index, %X: !row, %label: i64, %Y: !one) -> !one {
  %zero = arith.constant 0.0 : f32
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %log = math.log %p : f32
    %column = arith.index_cast %j : index to i64
    %miss = arith.cmpi ne, %label, %column : i64
    %v = arith.select %miss, %zero, %log : f32
    %a = softmax.reduce add %v over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// As an i8, every 256th column equals the label.
// CHECK-LABEL: func.func @narrow_label(
// CHECK: softmax.reduce add
func.func @narrow_label(%n: index, %X: !row, %label: i8, %Y: !one) -> !one {
  %zero = arith.constant 0.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %column = arith.index_cast %j : index to i8
    %hit = arith.cmpi eq, %column, %label : i8
    %v = arith.select %hit, %x, %zero : f32
    %a = softmax.reduce add %v over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @others_count(
// CHECK: softmax.reduce add
func.func @others_count(%n: index, %X: !row, %label: index, %Y: !one) -> !one {
  %one = arith.constant 1.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %hit = arith.cmpi eq, %j, %label : index
    %v = arith.select %hit, %x, %one : f32
    %a = softmax.reduce add %v over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @range(
// CHECK: softmax.reduce add
func.func @range(%n: index, %X: !row, %label: index, %Y: !one) -> !one {
  %zero = arith.constant 0.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %hit = arith.cmpi ule, %j, %label : index
    %v = arith.select %hit, %x, %zero : f32
    %a = softmax.reduce add %v over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @moving_label(
// CHECK: softmax.reduce add
func.func @moving_label(%n: index, %X: !row, %Y: !one) -> !one {
  %zero = arith.constant 0.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %mirror = arith.subi %n, %j : index
    %hit = arith.cmpi eq, %j, %mirror : index
    %v = arith.select %hit, %x, %zero : f32
    %a = softmax.reduce add %v over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}
