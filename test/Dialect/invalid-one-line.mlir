// RUN: softmax-opt %s --split-input-file --verify-diagnostics

func.func @rank_0(%x: tensor<f32>) {
  // expected-error @below {{needs a tensor of rank 1 to 8, but the rank is 0}}
  %y = softmax.softmax %x axis(0) : tensor<f32>
  return
}

// -----

func.func @rank_9(%x: tensor<1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @below {{needs a tensor of rank 1 to 8, but the rank is 9}}
  %y = softmax.log_softmax %x axis(0) : tensor<1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @axis_high(%x: tensor<2x3xf32>) {
  // expected-error @below {{has axis 2, but a tensor of rank 2 has axes -2 to 1}}
  %y = softmax.softmax %x axis(2) : tensor<2x3xf32>
  return
}

// -----

func.func @axis_low(%x: tensor<2x3xf32>) {
  // expected-error @below {{has axis -3, but a tensor of rank 2 has axes -2 to 1}}
  %y = softmax.log_softmax %x axis(-3) : tensor<2x3xf32>
  return
}

// -----

func.func @integers(%x: tensor<2xi32>) {
  // expected-error @below {{operand #0 must be ranked tensor of 16-bit float}}
  %y = softmax.softmax %x axis(0) : tensor<2xi32>
  return
}
