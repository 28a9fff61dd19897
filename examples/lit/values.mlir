// A test of what a program computes.
//
// On chosen inputs:
// RUN: softmax-run %s --input=1x4xf32=1,2,3,4 | FileCheck %s
// CHECK: -3.44019 -2.44019 -1.44019 -0.44019
//
// On random ones, against plain f64 loops, also on the simulated GPU:
// RUN: softmax-run %s --input=7x3001xf32=random --check
// RUN: softmax-run %s --input=7x3001xf32=random --check --target=cuda-sim
//
// And from one of the compiler's own stages:
// RUN: softmax-run %s --emit=sweeps | softmax-run - --input=1x4xf32=1,2,3,4 | FileCheck %s

func.func @log_softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = softmax.log_softmax %x axis(-1) : tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
