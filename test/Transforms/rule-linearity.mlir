// RUN: softmax-opt %s --softmax-online --verify-diagnostics | FileCheck %s
// RUN: softmax-opt %s --softmax-online=drop-rounding=false 2>&1 | FileCheck %s --check-prefix=KEEP

!row = tensor<?xf32>
!one = tensor<f32>

// Over an empty axis the sum is 0, and not 0 / 0.
// CHECK-LABEL: func.func @divisor(
// CHECK: %[[M:[^ ]+]], %[[A1:[^ ]+]], %[[A2:[^ ]+]] = softmax.online %x weights(%cst{{.*}}, %y)
// CHECK-DAG: %[[D:[^ ]+]] = arith.mulf %{{[^ ]+}}, %[[A1]]
// CHECK-DAG: %[[N:[^ ]+]] = arith.mulf %{{[^ ]+}}, %[[A2]]
// CHECK: %[[Q:[^ ]+]] = arith.divf %[[N]], %[[D]]
// CHECK: %[[Y:[^ ]+]] = arith.select %{{[^ ]+}}, %cst{{.*}}, %[[Q]]
// CHECK: yield %[[Y]]
func.func @divisor(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %pw = arith.mulf %p, %w : f32
    %mean = softmax.reduce add %pw over %j : f32
    softmax.yield %mean : f32
  }
  return %r : !one
}

// CHECK-LABEL: func.func @factor(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %y
// CHECK: %[[A:[^ ]+]] = softmax.reduce add %x
// CHECK: %[[P:[^ ]+]] = arith.mulf %[[A]], %[[M]]
// CHECK: arith.negf %[[P]]
func.func @factor(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %w over %j : f32
    %scaled = arith.mulf %x, %m : f32
    %negated = arith.negf %scaled : f32
    %a = softmax.reduce add %negated over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// A term counts once for each element.
// CHECK-LABEL: func.func @term(
// CHECK: %[[M:[^ ]+]] = softmax.reduce max %y
// CHECK: %[[A:[^ ]+]] = softmax.reduce add %x
// CHECK: %[[I:[^ ]+]] = arith.index_cast %arg0
// CHECK: %[[N:[^ ]+]] = arith.sitofp %[[I]]
// CHECK: %[[ALL:[^ ]+]] = arith.mulf %[[N]], %[[M]]
// CHECK: arith.subf %[[A]], %[[ALL]]
func.func @term(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %w over %j : f32
    %t = arith.subf %x, %m : f32
    %a = softmax.reduce add %t over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// Zeros for a masked row, as PyTorch spells them.
// CHECK-LABEL: func.func @select(
// CHECK: %[[M:[^ ]+]], %[[A1:[^ ]+]], %[[A2:[^ ]+]] = softmax.online %x weights(%cst{{.*}}, %y)
// CHECK: %[[MASKED:[^ ]+]] = arith.cmpf oeq, %[[M]]
// CHECK: %[[Q:[^ ]+]] = arith.divf
// CHECK: arith.select %[[MASKED]], %cst, %[[Q]]
func.func @select(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  %zero = arith.constant 0.0 : f32
  %minus_inf = arith.constant 0xFF800000 : f32
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %masked = arith.cmpf oeq, %m, %minus_inf : f32
    %q = arith.select %masked, %zero, %p : f32
    %pw = arith.mulf %q, %w : f32
    %mean = softmax.reduce add %pw over %j : f32
    softmax.yield %mean : f32
  }
  return %r : !one
}

// Half-precision attention rounds its probabilities before the second product.
// CHECK-LABEL: func.func @rounded(
// CHECK-NOT: arith.truncf
// CHECK: %[[M:[^ ]+]], %[[A1:[^ ]+]], %[[A2:[^ ]+]] = softmax.online %x weights(%cst{{.*}}, %y)
// CHECK-NOT: arith.truncf
// CHECK: softmax.yield
// KEEP: remark: linearity declined: the summand is rounded, and 'drop-rounding' is off
// KEEP-LABEL: func.func @rounded(
// KEEP: %[[HALF:.+]] = arith.truncf
// KEEP: arith.extf %[[HALF]]
// KEEP: softmax.reduce add
func.func @rounded(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %half = arith.truncf %p : f32 to f16
    %q = arith.extf %half : f16 to f32
    %pw = arith.mulf %q, %w : f32
    %mean = softmax.reduce add %pw over %j : f32
    softmax.yield %mean : f32
  }
  return %r : !one
}

// sum x - n * max x would lose what x - max x keeps.
// CHECK-LABEL: func.func @cancels(
// CHECK: %[[T:[^ ]+]] = arith.subf
// CHECK-NEXT: softmax.reduce add %[[T]]
func.func @cancels(%n: index, %X: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    // expected-remark @below {{linearity declined: a term that is reduced from the summand may be there to cancel it}}
    %a = softmax.reduce add %t over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// sum x * x could overflow.
// CHECK-LABEL: func.func @scaled_norm(
// CHECK: %[[U:[^ ]+]] = arith.divf
// CHECK-NEXT: %[[S:[^ ]+]] = arith.mulf %[[U]], %[[U]]
// CHECK-NEXT: softmax.reduce add %[[S]]
func.func @scaled_norm(%n: index, %X: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %x over %j : f32
    %u = arith.divf %x, %m : f32
    %square = arith.mulf %u, %u : f32
    // expected-remark @below {{linearity declined: a factor that is reduced from the summand may be there to keep}}
    %a = softmax.reduce add %square over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}

// The min needs the second sweep anyway.
// CHECK-LABEL: func.func @no_gain(
// CHECK: %[[U:[^ ]+]] = arith.divf
// CHECK-NEXT: softmax.reduce add %[[U]]
func.func @no_gain(%n: index, %X: !row, %W: !row, %Y: !one) -> !one {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  // expected-remark @below {{linearity declined: it would save this kernel no sweep}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row, %w = %W[%j] : !row) outs(%Y[] : !one) {
    %m = softmax.reduce max %w over %j : f32
    %u = arith.divf %x, %m : f32
    %a = softmax.reduce add %u over %j : f32
    %least = softmax.reduce min %u over %j : f32
    %y = arith.addf %a, %least : f32
    softmax.yield %y : f32
  }
  return %r : !one
}

// A factor that holds nothing up stays where it is.
// CHECK-LABEL: func.func @early_factor(
// CHECK: %[[U:[^ ]+]] = arith.mulf
// CHECK-NEXT: softmax.reduce add %[[U]]
func.func @early_factor(%n: index, %X: !row, %scale: f32, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %u = arith.mulf %x, %scale : f32
    %a = softmax.reduce add %u over %j : f32
    softmax.yield %a : f32
  }
  return %r : !one
}
