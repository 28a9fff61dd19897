// RUN: softmax-opt %s --softmax-block=size=100 --verify-diagnostics | FileCheck %s
// RUN: softmax-opt %s --softmax-block=size=1073741824 | FileCheck %s --check-prefix=LARGEST
// RUN: not softmax-opt %s --softmax-block=size=0 2>&1 | FileCheck %s --check-prefix=RANGE -DSIZE=0
// RUN: not softmax-opt %s --softmax-block=size=1073741825 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RANGE -DSIZE=1073741825

// LARGEST: block 1073741824
// RANGE: error: the block size must be from 1 to 1073741824, but is [[SIZE]]

!row = tensor<?xf32>
!one = tensor<f32>

// CHECK-LABEL: func.func @every_op(
// CHECK-COUNT-2: softmax.online {{.*}} block 100 : f32
func.func @every_op(%n: index, %X: !row, %W: !row, %Y: !one, %Z: !one) -> (!one, !one) {
  %r:2 = softmax.kernel (%j < %n)
      ins(%x = %X[%j] : !row, %w = %W[%j] : !row)
      outs(%Y[] : !one, %Z[] : !one) {
    %m1, %a1 = softmax.online %x weights(%w) over %j : f32
    %m2, %a2 = softmax.online %w weights(%x) over %j block 8 : f32
    softmax.yield %a1, %a2 : f32, f32
  }
  return %r#0, %r#1 : !one, !one
}

// CHECK-LABEL: func.func @safe_form(
// CHECK-NOT: block 100
func.func @safe_form(%n: index, %X: !row, %Y: !row) -> !row {
  // expected-remark @below {{nothing to block: this kernel has no 'softmax.online'}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}
