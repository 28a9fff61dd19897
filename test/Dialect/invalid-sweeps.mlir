// RUN: softmax-opt %s --split-input-file --verify-diagnostics

func.func @outside(%n: index) {
  // expected-error @+1 {{must stand inside a 'softmax.launch'}}
  %j = softmax.range %n to %n <>
  return
}

// -----

func.func @unknown_field(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-error @+1 {{'width' is none of order, capacity, block}}
      %j = softmax.range %c0 to %n <width = 8>
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @narrow_tile(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-error @+1 {{'simd' must be a power of two, and at most 'lanes'}}
      %j = softmax.range %c0 to %n <simd = 8>
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @no_blocks(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <>
      // expected-error @+1 {{needs a range with a 'block' after 'in'}}
      softmax.sweep %block in %j -> () {
      }
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @not_combined(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64>
      // expected-error @+1 {{can combine only whole results of the reductions}}
      %last = softmax.sweep %block in %j -> (index) {
        softmax.yield %i : index
      }
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @varying_state(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64>
      // expected-note @+1 {{it varies along this one}}
      %last = softmax.sweep %block in %j carry(%state = %c0) -> (index) {
        // expected-error @+1 {{needs an operand that does not vary along an axis}}
        softmax.yield %block : index
      }
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @varying_branch(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-note @+1 {{it varies along this one}}
      %j = softmax.range %c0 to %n <block = 64>
      %is_first = arith.cmpi eq, %j, %c0 : index
      // expected-error @+1 {{needs an operand that does not vary along an axis}}
      scf.if %is_first {
      }
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @not_an_axis(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-note @+1 {{this value is not an axis}}
      %j = arith.addi %i, %c1 : index
      // expected-error @+1 {{needs the axis of a kernel or of a range after 'in'}}
      softmax.strip %tile in %j -> () {
      }
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @rank(%X: memref<?x?xf32>, %S: memref<?xf32>, %rows: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %j = softmax.range %c0 to %n <block = 64>
      // expected-error @+1 {{needs one index for each of the buffer's 2 dimensions}}
      %x = softmax.load %X[%j] : memref<?x?xf32>
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @unbounded(%rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      %k = softmax.range %c0 to %n <block = 96, products>
      // expected-error @+1 {{needs a 'block' or a 'capacity'}}
      %j = softmax.range %c0 to %n <>
      %sum = arith.addi %j, %k : index
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

func.func @shared_loop(%rows: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 300 : index
  softmax.launch %rows cost(%n) scratch(%c0) {
  ^bb0(%first: index, %end: index, %worker: index, %scratch: memref<?xi8>):
    scf.for %i = %first to %end step %c1 {
      // expected-error @+1 {{masked tiles that workers share must be 'unrolled'}}
      %j = softmax.range %c0 to %n <order = masked, workers = 4>
    }
    softmax.yield
  } {after = "launch"}
  return
}

// -----

// expected-error @+1 {{fragments must be 'unrolled', over a power of two of the threads of a 'group' of whole warps}}
#tiling = #softmax.tiling<order = fragments, workers = 4>
