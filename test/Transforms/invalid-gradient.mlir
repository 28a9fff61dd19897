// RUN: softmax-opt %s --split-input-file --softmax-gradient=wrt=0 --verify-diagnostics

// expected-error @below {{has no argument of floats at position 0}}
func.func @integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  return %x : tensor<4xi32>
}

// -----

func.func @other_op(%x: f32) -> tensor<8xf32> {
  // expected-error @below {{'tensor.splat' op has no known derivative}}
  %y = tensor.splat %x : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// expected-error @below {{needs results that are tensors}}
func.func @scalar(%x: f32) -> f32 {
  return %x : f32
}

// -----

// expected-error @below {{needs one block, on ranked tensors and scalars}}
func.func @buffers(%x: memref<4xf32>) {
  return
}

// -----

// expected-error @below {{cannot get its gradient, as 'taken_backward' exists}}
func.func @taken(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
func.func private @taken_backward()
