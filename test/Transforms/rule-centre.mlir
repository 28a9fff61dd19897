// RUN: softmax-opt %s --softmax-online | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// The score is centred on its own max, so sum e * x, which would cancel, never appears.
// CHECK-LABEL: func.func @entropy(
// CHECK-NOT: softmax.reduce
// CHECK: softmax.moments %x below(%x) over
// CHECK-NOT: softmax.reduce
// CHECK: softmax.yield
func.func @entropy(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %log = math.log %p : f32
    %term = arith.mulf %p, %log : f32
    %h = softmax.reduce add %term over %j : f32
    softmax.yield %h : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @guarded_entropy(
// CHECK: softmax.moments %x below(%x) over %i {hides}
// CHECK-NOT: softmax.reduce
// CHECK: softmax.yield
func.func @guarded_entropy(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %zero = arith.constant 0.0 : f32
    %log = math.log %p : f32
    %product = arith.mulf %p, %log : f32
    %possible = arith.cmpf ogt, %p, %zero : f32
    %term = arith.select %possible, %product, %zero : f32
    %h = softmax.reduce add %term over %j : f32
    softmax.yield %h : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @divergence(
// CHECK-DAG: softmax.online %y
// CHECK-DAG: softmax.moments %x below(%x, %y) over
// CHECK-NOT: softmax.reduce
// CHECK: softmax.yield
func.func @divergence(%n: index, %X: !row, %Y: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %m2 = softmax.reduce max %y over %j : f32
    %t2 = arith.subf %y, %m2 : f32
    %e2 = math.exp %t2 : f32
    %d2 = softmax.reduce add %e2 over %j : f32
    %q = arith.divf %e2, %d2 : f32
    %log_p = math.log %p : f32
    %log_q = math.log %q : f32
    %ratio = arith.subf %log_p, %log_q : f32
    %term = arith.mulf %p, %ratio : f32
    %kl = softmax.reduce add %term over %j : f32
    softmax.yield %kl : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @variance(
// CHECK-NOT: softmax.online
// CHECK: softmax.moments %x around(%y) over
// CHECK-NOT: softmax.reduce
// CHECK: softmax.yield
func.func @variance(%n: index, %X: !row, %Y: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %py = arith.mulf %p, %y : f32
    %mean = softmax.reduce add %py over %j : f32
    %apart = arith.subf %y, %mean : f32
    %square = arith.mulf %apart, %apart : f32
    %term = arith.mulf %p, %square : f32
    %v = softmax.reduce add %term over %j : f32
    softmax.yield %v : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @late_temperature(
// CHECK: %[[RATE:[^ ]+]] = arith.divf %{{.+}}, %arg1
// CHECK: softmax.moments %x rate(%[[RATE]]) over
// CHECK-NOT: softmax.reduce
// CHECK: softmax.yield
func.func @late_temperature(%n: index, %temperature: f32, %X: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[%j] : !row) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %s = arith.divf %t, %temperature : f32
    %e = math.exp %s : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// A temperature for each element is no rate.
// CHECK-LABEL: func.func @varying_temperature(
// CHECK-NOT: softmax.moments
// CHECK: softmax.reduce add
func.func @varying_temperature(%n: index, %X: !row, %Y: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %s = arith.divf %t, %y : f32
    %e = math.exp %s : f32
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @third_moment(
// CHECK-NOT: softmax.moments
// CHECK: softmax.reduce add
func.func @third_moment(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %square = arith.mulf %t, %t : f32
    %cube = arith.mulf %square, %t : f32
    %term = arith.mulf %e, %cube : f32
    %a = softmax.reduce add %term over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @not_affine(
// CHECK-NOT: softmax.moments
// CHECK: softmax.reduce add
func.func @not_affine(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %tanh = math.tanh %t : f32
    %term = arith.mulf %e, %tanh : f32
    %a = softmax.reduce add %term over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// This select drops terms that are not 0.
// CHECK-LABEL: func.func @other_guard(
// CHECK-NOT: softmax.moments
// CHECK: softmax.reduce add
func.func @other_guard(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %zero = arith.constant 0.0 : f32
    %tenth = arith.constant 0.1 : f32
    %product = arith.mulf %p, %t : f32
    %likely = arith.cmpf ogt, %p, %tenth : f32
    %term = arith.select %likely, %product, %zero : f32
    %a = softmax.reduce add %term over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// Rebase and linearity suffice, and their op is the cheaper.
// CHECK-LABEL: func.func @mean(
// CHECK-NOT: softmax.moments
// CHECK: softmax.online %x weights(%{{.+}}, %y)
// CHECK-NOT: softmax.reduce
// CHECK: softmax.yield
func.func @mean(%n: index, %X: !row, %Y: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %py = arith.mulf %p, %y : f32
    %mean = softmax.reduce add %py over %j : f32
    softmax.yield %mean : f32
  }
  return %r : !one
}
