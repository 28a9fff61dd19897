// A test of a diagnostic.
//
// RUN: softmax-opt %s --verify-diagnostics

func.func @no_such_axis(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  // expected-error @+1 {{axis}}
  %y = softmax.softmax %x axis(2) : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
