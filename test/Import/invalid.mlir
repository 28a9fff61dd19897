// RUN: softmax-opt %s --convert-linalg-to-softmax --split-input-file --verify-diagnostics

ml_program.global private mutable @state(dense<0> : tensor<i64>) : tensor<i64>
func.func @store(%x: tensor<i64>) {
  // expected-error @below {{a program keeps no state between calls}}
  ml_program.global_store @state = %x : tensor<i64>
  return
}

// -----

ml_program.global private @weights(#ml_program.extern<tensor<4xf32>>) : tensor<4xf32>
func.func @external() -> tensor<4xf32> {
  // expected-error @below {{reads 'weights', which has no value here}}
  %w = ml_program.global_load_const @weights : tensor<4xf32>
  return %w : tensor<4xf32>
}

// -----

func.func @elided() -> tensor<4xf32> {
  // expected-error @below {{needs the resource '__elided__' to hold a 'tensor<4xf32>', but it has 0 bytes}}
  %w = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %w : tensor<4xf32>
}

// -----

func.func @asserts_on_elements(%x: tensor<4xi1>) -> tensor<4xi1> {
  // expected-remark @below {{its body has a side effect}}
  %y = linalg.map ins(%x : tensor<4xi1>) outs(%x : tensor<4xi1>) (%a: i1, %b: i1) {
    // expected-error @below {{is not supported on a tensor's elements}}
    cf.assert %a, "all are true"
    linalg.yield %a : i1
  }
  return %y : tensor<4xi1>
}

// -----

func.func @product(%x: tensor<4xf32>, %one: tensor<f32>) -> tensor<f32> {
  // expected-remark @below {{'linalg.reduce' runs as plain loops on one thread: its reduction is not}}
  %y = linalg.reduce { arith.mulf } ins(%x : tensor<4xf32>) outs(%one : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// -----

func.func @running(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<f32> {
  // expected-remark @below {{depends on the order of its iterations}}
  %y = linalg.reduce ins(%x : tensor<4xf32>) outs(%start : tensor<f32>) dimensions = [0]
    (%a: f32, %sum: f32) {
      %term = arith.mulf %a, %sum : f32
      %next = arith.addf %term, %sum : f32
      linalg.yield %next : f32
    }
  return %y : tensor<f32>
}

// -----

func.func @diagonal(%x: tensor<4xf32>, %square: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-remark @below {{it does not write each element of its result once}}
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
                       iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%square : tensor<4x4xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}
