// RUN: softmax-opt %s --softmax-online --verify-diagnostics | FileCheck %s

!row = tensor<?xf32>
!indices = tensor<?xindex>

// If d is NaN then so is every probability, and their ties go to the lowest indices.
// CHECK-LABEL: func.func @softmax(
// CHECK: %[[BEST:[^ ]+]], %[[WHERE:[^ ]+]] = softmax.top_k %x over %i into %j
// CHECK: %[[M:[^ ]+]], %[[A:[^ ]+]] = softmax.online %x weights(%cst{{.*}}) over %i
// CHECK: %[[T:[^ ]+]] = arith.subf %[[BEST]], %[[M]]
// CHECK: %[[E:[^ ]+]] = math.exp %[[T]]
// CHECK: %[[P:[^ ]+]] = arith.divf %[[E]], %[[D:[^ ]+]]
// CHECK: %[[NAN:[^ ]+]] = arith.cmpf uno, %[[D]], %[[D]]
// CHECK: arith.select %[[NAN]], %j, %[[WHERE]]
// CHECK: yield %[[P]],
func.func @softmax(%n: index, %X: !row, %count: index, %Y: !row, %I: !indices) -> (!row, !indices) {
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r:2 = softmax.kernel (%j < %n, %k < %count)
      ins(%x = %X[%j] : !row)
      outs(%Y[%k] : !row, %I[%k] : !indices) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %best, %where = softmax.top_k %p over %j into %k : f32
    softmax.yield %best, %where : f32, index
  }
  return %r#0, %r#1 : !row, !indices
}

// CHECK-LABEL: func.func @log_softmax(
// CHECK: %[[BEST:[^ ]+]], %{{[^ ]+}} = softmax.top_k %x
// CHECK: %[[L:[^ ]+]] = math.log
// CHECK: %[[T:[^ ]+]] = arith.subf %[[BEST]],
// CHECK: %[[Y:[^ ]+]] = arith.subf %[[T]], %[[L]]
// CHECK: yield %[[Y]],
func.func @log_softmax(%n: index, %X: !row, %count: index, %Y: !row, %I: !indices)
    -> (!row, !indices) {
  // expected-remark @below {{sweeps along axis 0: 3 -> 1}}
  %r:2 = softmax.kernel (%j < %n, %k < %count)
      ins(%x = %X[%j] : !row)
      outs(%Y[%k] : !row, %I[%k] : !indices) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %log = math.log %p : f32
    %best, %where = softmax.top_k %log over %j into %k : f32
    softmax.yield %best, %where : f32, index
  }
  return %r#0, %r#1 : !row, !indices
}

// A negative divisor would reverse the order.
// CHECK-LABEL: func.func @unknown_sign(
// CHECK: %[[P:[^ ]+]] = arith.divf
// CHECK-NEXT: softmax.top_k %[[P]]
func.func @unknown_sign(%n: index, %X: !row, %count: index, %Y: !row, %I: !indices)
    -> (!row, !indices) {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r:2 = softmax.kernel (%j < %n, %k < %count)
      ins(%x = %X[%j] : !row)
      outs(%Y[%k] : !row, %I[%k] : !indices) {
    %d = softmax.reduce add %x over %j : f32
    %p = arith.divf %x, %d : f32
    // expected-remark @below {{monotone declined: the value is not known to increase with one that needs fewer sweeps}}
    %best, %where = softmax.top_k %p over %j into %k : f32
    softmax.yield %best, %where : f32, index
  }
  return %r#0, %r#1 : !row, !indices
}

// CHECK-LABEL: func.func @decreasing(
// CHECK: %[[GAP:[^ ]+]] = arith.subf
// CHECK-NEXT: softmax.top_k %[[GAP]]
func.func @decreasing(%n: index, %X: !row, %count: index, %Y: !row, %I: !indices)
    -> (!row, !indices) {
  // expected-remark @below {{sweeps along axis 0: 2 -> 2}}
  %r:2 = softmax.kernel (%j < %n, %k < %count)
      ins(%x = %X[%j] : !row)
      outs(%Y[%k] : !row, %I[%k] : !indices) {
    %m = softmax.reduce max %x over %j : f32
    %gap = arith.subf %m, %x : f32
    // expected-remark @below {{monotone declined: the value is not known to increase with one that needs fewer sweeps}}
    %best, %where = softmax.top_k %gap over %j into %k : f32
    softmax.yield %best, %where : f32, index
  }
  return %r#0, %r#1 : !row, !indices
}

// Rounding makes ties, which changes the indices.
// CHECK-LABEL: func.func @rounded(
// CHECK: %[[Q:[^ ]+]] = arith.extf
// CHECK-NEXT: softmax.top_k %[[Q]]
func.func @rounded(%n: index, %X: !row, %count: index, %Y: !row, %I: !indices) -> (!row, !indices) {
  // expected-remark @below {{sweeps along axis 0: 3 -> 2}}
  %r:2 = softmax.kernel (%j < %n, %k < %count)
      ins(%x = %X[%j] : !row)
      outs(%Y[%k] : !row, %I[%k] : !indices) {
    %m = softmax.reduce max %x over %j : f32
    %t = arith.subf %x, %m : f32
    %e = math.exp %t : f32
    %d = softmax.reduce add %e over %j : f32
    %p = arith.divf %e, %d : f32
    %half = arith.truncf %p : f32 to f16
    %q = arith.extf %half : f16 to f32
    // expected-remark @below {{monotone declined: the value is not known to increase with one that needs fewer sweeps}}
    %best, %where = softmax.top_k %q over %j into %k : f32
    softmax.yield %best, %where : f32, index
  }
  return %r#0, %r#1 : !row, !indices
}
