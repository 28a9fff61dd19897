// RUN: softmax-opt %s --softmax-stabilize --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// With scores of 1e8, m + log d would round to m.
// CHECK-LABEL: func.func @log_softmax(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x over %i
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[L:[^ ]+]] = math.log
// CHECK-NEXT: %[[Y:[^ ]+]] = arith.subf %[[T]], %[[L]]
// CHECK-NEXT: yield %[[Y]]
func.func @log_softmax(%n: index, %X: !row, %Y: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %log = math.log %d : f32
    %lse = arith.addf %m, %log : f32
    %y = arith.subf %x, %lse : f32
    softmax.yield %y : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @naive_loss(
// CHECK: %[[S:[^ ]+]] = softmax.pick %x
// CHECK: %[[R:[^ ]+]] = arith.select
// CHECK: %[[L:[^ ]+]] = math.log
// CHECK-NEXT: %[[T:[^ ]+]] = arith.subf %[[S]], %[[R]]
// CHECK-NEXT: %[[Y:[^ ]+]] = arith.subf %[[L]], %[[T]]
// CHECK-NEXT: yield %[[Y]]
func.func @naive_loss(%n: index, %X: !row, %label: index, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %lse = math.log %d : f32
    %logit = softmax.pick %x at %label over %j : f32
    %loss = arith.subf %lse, %logit : f32
    softmax.yield %loss : f32
  }
  return %r : !one
}

// Nothing would cancel here.
// CHECK-LABEL: func.func @other_tensor(
// CHECK: %[[LSE:[^ ]+]] = arith.addf
// CHECK-NEXT: arith.subf %y, %[[LSE]]
func.func @other_tensor(%n: index, %X: !row, %W: !row, %Y: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %log = math.log %d : f32
    %lse = arith.addf %m, %log : f32
    %z = arith.subf %w, %lse : f32
    softmax.yield %z : f32
  }
  return %r : !row
}
