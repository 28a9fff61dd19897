// RUN: softmax-opt %s --split-input-file --softmax-reference --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=softmax.

// The scale is rounded as declared, though it stands outside the kernel. Nothing after it is.
// CHECK-LABEL: func.func @scaled(%arg0: tensor<?xf16>) -> (tensor<?xf64>, tensor<?xf64>)
// CHECK: arith.mulf %{{.+}} : f64
// CHECK-NOT: scf.
// CHECK: %[[SINGLE:.+]] = arith.truncf %{{.+}} : f64 to f32
// CHECK-NEXT: %[[HALF:.+]] = arith.truncf %[[SINGLE]] : f32 to f16
// CHECK-NEXT: arith.extf %[[HALF]] : f16 to f64
// CHECK-NOT: arith.truncf
// CHECK: return
func.func @scaled(%x: tensor<?xf16>) -> tensor<?xf16> {
  %s = arith.mulf %x, %x : tensor<?xf16>
  %y = softmax.softmax %s axis(0) : tensor<?xf16>
  return %y : tensor<?xf16>
}

// CHECK-LABEL: func.func @scalar(%arg0: i32) -> (tensor<f64>, tensor<f64>)
func.func @scalar(%x: i32) -> i32 {
  return %x : i32
}

// -----

// expected-error @below {{not on 'memref<4xf32>'}}
func.func @buffers(%x: memref<4xf32>) {
  return
}

// -----

func.func private @other()
func.func @calls() {
  // expected-error @below {{the reference cannot compute 'func.call'}}
  call @other() : () -> ()
  return
}

// -----

// expected-error @below {{the reference needs a function of one block}}
func.func @branches() {
  cf.br ^next
^next:
  return
}
