// RUN: softmax-opt %s --split-input-file --verify-diagnostics

func.func @no_output(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{needs at least one output}}
  softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs() {
    softmax.yield
  }
  return
}

// -----

func.func @mixed(%n: index, %X: tensor<?xf32>, %M: memref<?xf32>) {
  // expected-error @below {{cannot mix tensors and memrefs}}
  softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%M[%j] : memref<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @no_schedule(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{needs at least one schedule in its list}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>)
      schedule [] {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @rank(%n: index, %X: tensor<?xf32>, %D: tensor<1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{input 1 has rank 9, over the limit of 8}}
  %r = softmax.kernel (%j < %n) ins(%x = %D[] : tensor<1x1x1x1x1x1x1x1x1xf32>)
      outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @index_count(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{input 1 has rank 1, but 2 indices}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j, %j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @constant_index(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{input 1 must be indexed by an axis, 0, or an axis 'floordiv' a value}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[1] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @diagonal(%n: index, %X: tensor<?xf32>, %S: tensor<?x?xf32>) {
  // expected-error @below {{output 1 must be indexed by distinct axes or 0}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>)
      outs(%S[%j, %j] : tensor<?x?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @divided_output(%n: index, %X: tensor<?xf32>) {
  // expected-error @below {{output 1 must be indexed by distinct axes or 0}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>)
      outs(%X[%j floordiv %n] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @static_size(%X: tensor<?xf32>, %Y: tensor<4xf32>) {
  %n = arith.constant 3 : index
  // expected-error @below {{output 1 has size 4 in dimension 0, but its index covers 3}}
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%Y[%j] : tensor<4xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @unit_size(%n: index, %X: tensor<?xf32>, %Y: tensor<4xf32>) {
  // expected-error @below {{input 1 has size 4 in dimension 0, but its index covers 1}}
  %r = softmax.kernel (%j < %n) ins(%x = %Y[0] : tensor<4xf32>) outs(%X[%j] : tensor<?xf32>) {
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @map_count(%n: index, %X: tensor<?xf32>, %x: f32) {
  // expected-error @below {{needs an indexing map for each input and output}}
  %r = "softmax.kernel"(%n, %X) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>,
      indexing_maps = []}> ({
  ^bb0(%j: index):
    softmax.yield %x : f32
  }) : (index, tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @map_shape(%n: index, %X: tensor<?xf32>, %x: f32) {
  // expected-error @below {{output 1 needs a map with a dimension for each axis and a symbol for each}}
  %r = "softmax.kernel"(%n, %X) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>,
      indexing_maps = [affine_map<(i, j) -> (j)>]}> ({
  ^bb0(%j: index):
    softmax.yield %x : f32
  }) : (index, tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @arguments(%n: index, %X: tensor<?xf32>, %x: f32) {
  // expected-error @below {{needs a body whose arguments are 'index'}}
  %r = "softmax.kernel"(%n, %X) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>,
      indexing_maps = [affine_map<(j) -> (j)>]}> ({
  ^bb0(%j: i32):
    softmax.yield %x : f32
  }) : (index, tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @terminator(%n: index, %X: tensor<?xf32>, %x: f32) {
  // expected-error @below {{needs a body that ends in 'softmax.yield'}}
  %r = "softmax.kernel"(%n, %X) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>,
      indexing_maps = [affine_map<(j) -> (j)>]}> ({
  ^bb0(%j: index):
    llvm.unreachable
  }) : (index, tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @yield_type(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{must give one element of each output: 'f32'}}
    softmax.yield %j : index
  }
  return
}

// -----

func.func @side_effect(%n: index, %X: tensor<?xf32>, %M: memref<f32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{cannot stand in a kernel, whose ops have no regions and no side effects}}
    memref.store %x, %M[] : memref<f32>
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @region(%n: index, %X: tensor<?xf32>, %c: i1) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{cannot stand in a kernel, whose ops have no regions and no side effects}}
    scf.if %c {
    }
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @gather(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{cannot stand in a kernel, whose values are f16, bf16, f32, f64, i1, i8}}
    %y = tensor.extract %X[%j] : tensor<?xf32>
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @odd_width(%n: index, %X: tensor<?xf32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%X[%j] : tensor<?xf32>) {
    // expected-error @below {{cannot stand in a kernel, whose values are f16, bf16, f32, f64, i1, i8}}
    %y = arith.index_cast %j : index to i7
    softmax.yield %x : f32
  }
  return
}

// -----

func.func @unreduced(%n: index, %X: tensor<?xf32>, %Y: tensor<f32>) {
  %r = softmax.kernel (%j < %n) ins(%x = %X[%j] : tensor<?xf32>) outs(%Y[] : tensor<f32>) {
    // expected-note @below {{reduce this value over the axis, or index the output by it}}
    %e = math.exp %x : f32
    // expected-error @below {{gives output 1 a value that varies along axis 0, which that output lacks}}
    softmax.yield %e : f32
  }
  return
}
