// RUN: softmax-opt %s --softmax-online --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>
!square = tensor<?x?xf32>

// The factor exp(m - m) makes a row with +inf NaN. An empty row has no output, and needs no guard.
// CHECK-LABEL: func.func @softmax(
// CHECK-NOT: softmax.reduce
// CHECK: %[[ONE:[^ ]+]] = arith.constant 1.0
// CHECK-NEXT: %[[M:[^ ]+]], %[[A:[^ ]+]] = softmax.online %x weights(%[[ONE]]) over %i
// CHECK-NEXT: %[[Z:[^ ]+]] = arith.subf %[[M]], %[[M]]
// CHECK-NEXT: %[[F:[^ ]+]] = math.exp %[[Z]]
// CHECK-NEXT: %[[D:[^ ]+]] = arith.mulf %[[F]], %[[A]]
// CHECK-NEXT: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK-NEXT: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK-NEXT: %[[P:[^ ]+]] = arith.divf %[[E]], %[[D]]
// CHECK-NEXT: yield %[[P]]
func.func @softmax(%n: index, %X: !row, %Y: !row) -> !row {
  // expected-remark @below {{sweeps along axis 0: 3 -> 2}}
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

// The sum of nothing is 0, but exp(-inf + inf) * 0 is NaN.
// CHECK-LABEL: func.func @maybe_empty(
// CHECK: %[[D:[^ ]+]] = arith.mulf
// CHECK: %[[EMPTY:[^ ]+]] = arith.cmpi eq, %arg0, %c0
// CHECK: %[[ZERO:[^ ]+]] = arith.constant 0.0
// CHECK: %[[Y:[^ ]+]] = arith.select %[[EMPTY]], %[[ZERO]], %[[D]]
// CHECK: yield %[[Y]]
func.func @maybe_empty(%n: index, %X: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @never_empty(
// CHECK: %[[D:[^ ]+]] = arith.mulf
// CHECK-NEXT: yield %[[D]]
func.func @never_empty(%X: !row, %Y: !one) -> !one {
  %c8 = arith.constant 8 : index
  // expected-remark @below {{sweeps along axis 0: 2 -> 1}}
  %r = softmax.kernel (%j < %c8) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// A max that starts from 0 is another shift, and stays one.
// CHECK-LABEL: func.func @max_from_zero(
// CHECK: %[[M:[^ ]+]], %[[A:[^ ]+]] = softmax.online %x weights(%cst{{.*}}) over %i
// CHECK-DAG: %[[R:[^ ]+]] = arith.maximumf %[[M]],
// CHECK-DAG: arith.subf %x, %[[R]]
// CHECK-DAG: %[[Z:[^ ]+]] = arith.subf %[[M]], %[[R]]
// CHECK-DAG: %[[F:[^ ]+]] = math.exp %[[Z]]
// CHECK-DAG: arith.mulf %[[F]], %[[A]]
func.func @max_from_zero(%n: index, %X: !row, %Y: !row) -> !row {
  %zero = arith.constant 0.0 : f32
  // expected-remark @below {{sweeps along axis 0: 3 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %from_zero = arith.maximumf %m, %zero : f32
    %t = arith.subf %x, %from_zero : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// The weighted sum of exp((x - m) - log d).
// CHECK-LABEL: func.func @two_shifts(
// CHECK: %[[M:[^ ]+]], %{{[^ ]+}}, %[[A:[^ ]+]] = softmax.online %x weights(%cst{{.*}}, %y)
// CHECK: %[[Z:[^ ]+]] = arith.subf %[[M]], %[[M]]
// CHECK: %[[L:[^ ]+]] = math.log
// CHECK: %[[U:[^ ]+]] = arith.subf %[[Z]], %[[L]]
// CHECK: %[[F:[^ ]+]] = math.exp %[[U]]
// CHECK: arith.mulf %[[F]], %[[A]]
func.func @two_shifts(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %log = math.log %d : f32
    %u = arith.subf %t, %log : f32
    %p = math.exp %u : f32
    %pw = arith.mulf %w, %p : f32
    %mean = softmax.reduce add %pw over %j : f32
    softmax.yield %mean : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @max_of_another(
// CHECK-NOT: softmax.online
// CHECK: softmax.yield
func.func @max_of_another(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %w over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    // expected-remark @below {{rebase declined: the exponent is not a score minus the max of that same score}}
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @different_axes(
// CHECK-NOT: softmax.online
// CHECK: softmax.yield
func.func @different_axes(%n: index, %X: !square, %Y: !square) -> !square {
  // expected-remark @below {{sweeps along axis 1: 2 -> 2}}
  %r = softmax.kernel (%i < %n, %j < %n)
      ins(%x = %X[%i, %j] : !square)
      outs(%Y[%i, %j] : !square) {
    %m = softmax.reduce max %x over %i : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    // expected-remark @below {{rebase declined: the max and the sum are over different axes}}
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !square
}

// CHECK-LABEL: func.func @naive(
// CHECK-NOT: softmax.online
// CHECK: softmax.yield
func.func @naive(%n: index, %X: !row, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %e = math.exp %x : f32
    // expected-remark @below {{rebase declined: no max is subtracted inside the exponential}}
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @late_weight(
// CHECK-NOT: softmax.online
// CHECK: softmax.yield
func.func @late_weight(%n: index, %X: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %weight = math.sin %t : f32
    %ew = arith.mulf %e, %weight : f32
    // expected-remark @below {{rebase declined: the weight of the exponential waits for a sweep of its own}}
    %a = softmax.reduce add %ew over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}
