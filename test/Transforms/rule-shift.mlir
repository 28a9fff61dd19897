// RUN: softmax-opt %s --softmax-stabilize --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>

// Two copies of an exponential are one.
// CHECK-LABEL: func.func @quotient(
// CHECK-NOT: math.exp
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x over %i
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK-NEXT: %[[D:[^ ]+]] = softmax.reduce add %[[E]]
// CHECK-NEXT: %[[P:[^ ]+]] = arith.divf %[[E]], %[[D]]
// CHECK-NEXT: yield %[[P]]
func.func @quotient(%n: index, %X: !row, %Y: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %again = math.exp %x : f32
    %p = arith.divf %again, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @reciprocal(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x over %i
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[D:[^ ]+]] = softmax.reduce add %[[E]]
// CHECK: %[[I:[^ ]+]] = arith.divf %cst, %[[D]]
// CHECK: %[[P:[^ ]+]] = arith.mulf %[[I]], %[[E]]
// CHECK: yield %[[P]]
func.func @reciprocal(%n: index, %X: !row, %Y: !row) -> !row {
  %one = arith.constant 1.0 : f32
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %inverse = arith.divf %one, %d : f32
    %p = arith.mulf %inverse, %e : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @weighted_mean(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x over %i
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[D:[^ ]+]] = softmax.reduce add %[[E]]
// CHECK: %[[W:[^ ]+]] = arith.mulf %[[E]], %y
// CHECK: %[[A:[^ ]+]] = softmax.reduce add %[[W]]
// CHECK: %[[P:[^ ]+]] = arith.divf %[[A]], %[[D]]
// CHECK: yield %[[P]]
func.func @weighted_mean(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %ew = arith.mulf %e, %w : f32
    %a = softmax.reduce add %ew over %j : f32
    %mean = arith.divf %a, %d : f32
    softmax.yield %mean : f32
  }
  return %r : !one
}

// An infinite max is not subtracted, so the result is that infinity.
// CHECK-LABEL: func.func @logsumexp(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x
// CHECK: %[[ABS:[^ ]+]] = math.absf %[[M]]
// CHECK: %[[INF:[^ ]+]] = arith.constant 0x7F800000
// CHECK: %[[ISINF:[^ ]+]] = arith.cmpf oeq, %[[ABS]], %[[INF]]
// CHECK: %[[ZERO:[^ ]+]] = arith.constant 0.0
// CHECK: %[[R:[^ ]+]] = arith.select %[[ISINF]], %[[ZERO]], %[[M]]
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[R]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[D:[^ ]+]] = softmax.reduce add %[[E]]
// CHECK: %[[L:[^ ]+]] = math.log %[[D]]
// CHECK: %[[LSE:[^ ]+]] = arith.addf %[[R]], %[[L]]
// CHECK: yield %[[LSE]]
func.func @logsumexp(%n: index, %X: !row, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %log = math.log %d : f32
    softmax.yield %log : f32
  }
  return %r : !one
}

// An exponential that is also a result keeps its value.
// CHECK-LABEL: func.func @exp_used_elsewhere(
// CHECK: %[[RAW:[^ ]+]] = math.exp %x
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x over %i
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[P:[^ ]+]] = arith.divf %[[E]],
// CHECK: yield %[[P]], %[[RAW]]
func.func @exp_used_elsewhere(%n: index, %X: !row, %Y: !row, %Z: !row) -> (!row, !row) {
  %r:2 = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[%j] : !row, %Z[%j] : !row) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p, %e : f32, f32
  }
  return %r#0, %r#1 : !row, !row
}

// CHECK-LABEL: func.func @already_safe(
// CHECK: softmax.reduce max
// CHECK-NOT: softmax.reduce max
// CHECK: softmax.yield
func.func @already_safe(%n: index, %X: !row, %Y: !row) -> !row {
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

// CHECK-LABEL: func.func @bare_sum(
// CHECK-NOT: reduce max
// CHECK: math.exp %x
func.func @bare_sum(%n: index, %X: !row, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %e = math.exp %x : f32
    // expected-warning @below {{shift declined: this sum of exponentials may overflow}}
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// The 1 is exp(0), so the shift is at least 0.
// CHECK-LABEL: func.func @extra_term(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x
// CHECK: %[[R:[^ ]+]] = arith.maximumf %[[M]], %cst
// CHECK: arith.subf %x, %[[R]]
// CHECK: %[[N:[^ ]+]] = arith.negf %[[R]]
// CHECK: math.exp %[[N]]
func.func @extra_term(%n: index, %X: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[%j] : !row) {
    %one = arith.constant 1.0 : f32
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %more = arith.addf %d, %one : f32
    %p = arith.divf %e, %more : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @sink(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x
// CHECK: %[[R:[^ ]+]] = arith.maximumf %[[M]], %arg1
// CHECK-DAG: arith.subf %x, %[[R]]
// CHECK-DAG: arith.subf %arg1, %[[R]]
func.func @sink(%n: index, %sink: f32, %X: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[%j] : !row) {
    %own = math.exp %sink : f32
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %more = arith.addf %d, %own : f32
    %p = arith.divf %e, %more : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @varying_term(
// CHECK-NOT: reduce max
// CHECK: softmax.yield
func.func @varying_term(%n: index, %X: !row, %Y: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %y = %Y[%j] : !row) outs(%Out[%j] : !row) {
    %e = math.exp %x : f32
    // expected-warning @below {{shift declined: this sum of exponentials may overflow}}
    %d = softmax.reduce add %e over %j : f32
    %more = arith.addf %d, %y : f32
    %p = arith.divf %e, %more : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// CHECK-LABEL: func.func @base_two(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %x
// CHECK: %[[T:[^ ]+]] = arith.subf %x, %[[M]]
// CHECK: math.exp2 %[[T]]
func.func @base_two(%n: index, %X: !row, %Out: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[%j] : !row) {
    %e = math.exp2 %x : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}

// A small sum keeps `log1p`, and cannot have overflowed.
// CHECK-LABEL: func.func @log1p(
// CHECK: softmax.reduce max %x
// CHECK: arith.select
func.func @log1p(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %e = math.exp %x : f32
    %d = softmax.reduce add %e over %j : f32
    %log = math.log1p %d : f32
    softmax.yield %log : f32
  }
  return %r : !one
}

// No warning: the exponent is never positive.
// CHECK-LABEL: func.func @gaussian(
// CHECK-NOT: reduce max
// CHECK: softmax.yield
func.func @gaussian(%n: index, %X: !row, %Out: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Out[] : !one) {
    %square = arith.mulf %x, %x : f32
    %s = arith.negf %square : f32
    %e = math.exp %s : f32
    %d = softmax.reduce add %e over %j : f32
    softmax.yield %d : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @other_numerator(
// CHECK-NOT: reduce max
// CHECK: softmax.yield
func.func @other_numerator(%n: index, %X: !row, %W: !row, %Y: !row) -> !row {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[%j] : !row) {
    %e = math.exp %x : f32
    // expected-warning @below {{shift declined: this sum of exponentials may overflow}}
    %d = softmax.reduce add %e over %j : f32
    %other = math.exp %w : f32
    %p = arith.divf %other, %d : f32
    softmax.yield %p : f32
  }
  return %r : !row
}
