// A test of what the passes make of a program.
//
// RUN: softmax-opt %s --softmax-expand --softmax-online | FileCheck %s

// The max and the sum share one sweep.
// CHECK-LABEL: @two_sweeps
// CHECK: softmax.online
// CHECK-NOT: softmax.reduce
func.func @two_sweeps(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %y = softmax.softmax %x axis(-1) : tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
