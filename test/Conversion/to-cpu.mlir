// RUN: softmax-opt %s --split-input-file --verify-diagnostics --convert-softmax-to-cpu=cpu=x86-64-v3 \
// RUN:   | FileCheck %s --implicit-check-not=math.exp --implicit-check-not=math.log \
// RUN:       --implicit-check-not=softmax.

// CHECK-LABEL: @merge_has_one_exp
// CHECK-COUNT-1: arith.shli
// CHECK-NOT: arith.shli
func.func @merge_has_one_exp(%m1: f32, %d1: vector<8xf32>, %m2: f32, %d2: vector<8xf32>) -> (f32, vector<8xf32>) {
  %m, %d = softmax.merge (%m1, %d1), (%m2, %d2) : f32, vector<8xf32>
  return %m, %d : f32, vector<8xf32>
}

// -----

// Two multiply-adds reduce the range, and the rest are the polynomial's degree.
// CHECK-LABEL: @decay
// CHECK-COUNT-7: math.fma
// CHECK-NOT: math.fma
// CHECK-LABEL: @decay_for_bf16
// CHECK-COUNT-5: math.fma
// CHECK-NOT: math.fma
func.func @decay(%t: vector<8xf32>) -> vector<8xf32> {
  %e = softmax.decay %t : vector<8xf32>
  return %e : vector<8xf32>
}
func.func @decay_for_bf16(%t: vector<8xf32>) -> vector<8xf32> {
  %e = softmax.decay %t bits 13 : vector<8xf32>
  return %e : vector<8xf32>
}

// -----

// CHECK-LABEL: @bf16_is_rounded_as_an_integer
// CHECK-NOT: arith.truncf
// CHECK: arith.trunci
func.func @bf16_is_rounded_as_an_integer(%x: vector<8xf32>) -> vector<8xbf16> {
  %log = math.log %x : vector<8xf32>
  %y = arith.truncf %log : vector<8xf32> to vector<8xbf16>
  return %y : vector<8xbf16>
}

// -----

// CHECK-LABEL: @a_probability_needs_no_test_for_nan
// CHECK-NOT: arith.select
// CHECK: math.fma
// CHECK-NOT: arith.select
// CHECK: arith.trunci
func.func @a_probability_needs_no_test_for_nan(%p: vector<8xf32>) -> vector<8xbf16> {
  %y = arith.truncf %p fastmath<afn> : vector<8xf32> to vector<8xbf16>
  return %y : vector<8xbf16>
}

// -----

func.func @several_workers(%n: index) {
  // expected-error @+1 {{a CPU needs a schedule whose 'workers', 'rows' and 'cluster' are 1}}
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    softmax.yield
  } {threads = 32}
  return
}
