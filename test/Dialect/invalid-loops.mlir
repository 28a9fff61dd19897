// RUN: softmax-opt %s --split-input-file --verify-diagnostics

func.func @launch_arguments(%n: index) {
  // expected-error @below {{needs a body whose arguments are 'index', 'index', 'index', 'memref<?xi8>'}}
  softmax.launch %n cost(%n) scratch(%n) {
    softmax.yield
  }
  return
}

// -----

func.func @nested_launch(%n: index) {
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    // expected-error @below {{cannot stand inside another launch}}
    softmax.launch %n cost(%n) scratch(%n) {
    ^bb0(%a: index, %b: index, %c: index, %d: memref<?xi8>):
      softmax.yield
    }
    softmax.yield
  }
  return
}

// -----

func.func @no_threads(%n: index) {
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    softmax.yield
  // expected-error @below {{attribute 'threads' failed to satisfy constraint}}
  } {threads = 0}
  return
}

// -----

func.func @no_sum(%x: f32) {
  // expected-error @below {{needs states of equal size: a base and at least one sum}}
  %m = softmax.merge (%x), (%x) : f32
  return
}

// -----

func.func @uneven_states(%x: f32) {
  // expected-error @below {{needs states of equal size: a base and at least one sum}}
  %m:2 = "softmax.merge"(%x, %x, %x, %x, %x) : (f32, f32, f32, f32, f32) -> (f32, f32)
  return
}

// -----

func.func @merge_types(%x: f32, %y: f64) {
  // expected-error @below {{needs one type for all operands and results}}
  %m:2 = "softmax.merge"(%x, %x, %y, %y) : (f32, f32, f64, f64) -> (f32, f32)
  return
}

// -----

func.func @narrow_decay(%x: f16) {
  // expected-error @below {{operand #0 must be 32-bit float or 64-bit float}}
  %e = softmax.decay %x : f16
  return
}

// -----

func.func @region(%n: index, %x: f32) {
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    // expected-error @below {{needs a region from two tuples to one, each of 'f32'}}
    %y = softmax.all_reduce %x workers 1 stride 1 : f32 {
    ^bb0(%a: f32):
      softmax.yield %a : f32
    }
    softmax.yield
  }
  return
}

// -----

func.func @outside_launch(%x: f32) {
  // expected-error @below {{must stand inside a 'softmax.launch'}}
  %y = softmax.all_reduce %x workers 1 stride 1 : f32 {
  ^bb0(%a: f32, %b: f32):
    softmax.yield %a : f32
  }
  return
}

// -----

func.func @odd_workers(%n: index, %x: f32) {
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    // expected-error @below {{attribute 'workers' failed to satisfy constraint}}
    %y = softmax.all_reduce %x workers 3 stride 1 : f32 {
    ^bb0(%a: f32, %b: f32):
      softmax.yield %a : f32
    }
    softmax.yield
  } {threads = 32}
  return
}

// -----

func.func @too_wide(%n: index, %x: f32) {
  softmax.launch %n cost(%n) scratch(%n) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    // expected-error @below {{spans more workers than the 32 of its launch}}
    %y = softmax.all_reduce %x workers 32 stride 2 : f32 {
    ^bb0(%a: f32, %b: f32):
      softmax.yield %a : f32
    }
    softmax.yield
  } {threads = 32}
  return
}
