// RUN: softmax-opt %s --softmax-widen | FileCheck %s

!row = tensor<?xf32>
!one = tensor<f32>
!half = tensor<?xf16>
!bf = tensor<?xbf16>
!ints = tensor<?xi32>

// The score is rounded as declared. From the max on, only the result is.
// CHECK-LABEL: func.func @scaled(
// CHECK: %[[X:[^ ]+]] = arith.extf %x : f16 to f32
// CHECK-NEXT: %[[SCALE:[^ ]+]] = arith.extf %arg2 : f16 to f32
// CHECK-NEXT: %[[WIDE:[^ ]+]] = arith.mulf %[[X]], %[[SCALE]] : f32
// CHECK-NEXT: %[[HALF:[^ ]+]] = arith.truncf %[[WIDE]] : f32 to f16
// CHECK-NEXT: %[[S:[^ ]+]] = arith.extf %[[HALF]] : f16 to f32
// CHECK-NEXT: %[[M:[^ ]+]] = softmax.reduce max %[[S]] over %i : f32
// CHECK-NEXT: %[[T:[^ ]+]] = arith.subf %[[S]], %[[M]] : f32
// CHECK-NEXT: %[[E:[^ ]+]] = math.exp %[[T]] : f32
// CHECK-NEXT: %[[D:[^ ]+]] = softmax.reduce add %[[E]] over %i : f32
// CHECK-NEXT: %[[P:[^ ]+]] = arith.divf %[[E]], %[[D]] : f32
// CHECK-NEXT: %[[Y:[^ ]+]] = arith.truncf %[[P]] : f32 to f16
// CHECK-NEXT: yield %[[Y]]
func.func @scaled(%n: index, %X: !half, %scale: f16, %Y: !half) -> !half {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !half) outs(%Y[%j] : !half) {
    %s = arith.mulf %x, %scale : f16
    %m = softmax.reduce max %s over %j : f16
    %t = arith.subf %s, %m : f16
    %e = math.exp %t : f16
    %d = softmax.reduce add %e over %j : f16
    %p = arith.divf %e, %d : f16
    softmax.yield %p : f16
  }
  return %r : !half
}

// 0.1 keeps the value that it has in f16. A select rounds nothing.
// CHECK-LABEL: func.func @constant(
// CHECK: %[[X:[^ ]+]] = arith.extf %x
// CHECK-NEXT: %[[C:[^ ]+]] = arith.constant 0.0999755859 : f32
// CHECK-NEXT: %[[LOW:[^ ]+]] = arith.cmpf olt, %[[X]], %[[C]] : f32
// CHECK-NEXT: %[[S:[^ ]+]] = arith.select %[[LOW]], %[[C]], %[[X]] : f32
// CHECK-NEXT: softmax.reduce min %[[S]]
func.func @constant(%n: index, %X: !half, %Y: !half) -> !half {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !half) outs(%Y[%j] : !half) {
    %tenth = arith.constant 0.1 : f16
    %low = arith.cmpf olt, %x, %tenth : f16
    %s = arith.select %low, %tenth, %x : f16
    %m = softmax.reduce min %s over %j : f16
    softmax.yield %m : f16
  }
  return %r : !half
}

// CHECK-LABEL: func.func @explicit_rounding(
// CHECK: %[[HALF:[^ ]+]] = arith.truncf
// CHECK-NEXT: %[[E:[^ ]+]] = arith.extf %[[HALF]]
// CHECK-NEXT: %[[D:[^ ]+]] = softmax.reduce add %[[E]] over %i : f32
// CHECK-NEXT: yield %[[D]]
func.func @explicit_rounding(%n: index, %X: !row, %Y: !one) -> !one {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !row) outs(%Y[] : !one) {
    %e = math.exp %x : f32
    %half = arith.truncf %e : f32 to f16
    %d = softmax.reduce add %half over %j : f16
    %y = arith.extf %d : f16 to f32
    softmax.yield %y : f32
  }
  return %r : !one
}

// 257 becomes 256 in bf16, and must stay so.
// CHECK-LABEL: func.func @integer_casts(
// CHECK: %[[F:[^ ]+]] = arith.sitofp %x : i32 to f32
// CHECK-NEXT: %[[HALF:[^ ]+]] = arith.truncf %[[F]] : f32 to bf16
// CHECK-NEXT: %[[WIDE:[^ ]+]] = arith.extf %[[HALF]]
// CHECK-NEXT: arith.fptosi %[[WIDE]] : f32 to i32
func.func @integer_casts(%n: index, %X: !ints, %Y: !ints) -> !ints {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !ints) outs(%Y[%j] : !ints) {
    %float = arith.sitofp %x : i32 to bf16
    %y = arith.fptosi %float : bf16 to i32
    softmax.yield %y : i32
  }
  return %r : !ints
}

// CHECK-LABEL: func.func @bitcasts(
// CHECK: %[[E:[^ ]+]] = math.exp %{{[^ ]+}} : f32
// CHECK-NEXT: %[[HALF:[^ ]+]] = arith.truncf %[[E]] : f32 to f16
// CHECK-NEXT: %[[BITS:[^ ]+]] = arith.bitcast %[[HALF]] : f16 to i16
// CHECK-NEXT: %[[OTHER:[^ ]+]] = arith.bitcast %[[BITS]] : i16 to bf16
// CHECK-NEXT: %[[WIDE:[^ ]+]] = arith.extf %[[OTHER]]
// CHECK-NEXT: arith.negf %[[WIDE]] : f32
func.func @bitcasts(%n: index, %X: !half, %Y: !bf) -> !bf {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !half) outs(%Y[%j] : !bf) {
    %e = math.exp %x : f16
    %bits = arith.bitcast %e : f16 to i16
    %other = arith.bitcast %bits : i16 to bf16
    %y = arith.negf %other : bf16
    softmax.yield %y : bf16
  }
  return %r : !bf
}

// CHECK-LABEL: func.func @online(
// CHECK: %[[X:[^ ]+]] = arith.extf %x
// CHECK-NEXT: %[[M:[^ ]+]], %[[A:[^ ]+]] = softmax.online %[[X]] weights(%[[X]]) over %i : f32
// CHECK-NEXT: arith.addf %[[M]], %[[A]] : f32
func.func @online(%n: index, %X: !half, %Y: !half) -> !half {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : !half) outs(%Y[%j] : !half) {
    %m, %a = softmax.online %x weights(%x) over %j : f16
    %y = arith.addf %m, %a : f16
    softmax.yield %y : f16
  }
  return %r : !half
}
