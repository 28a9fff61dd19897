// Ops that stand around a softmax in a model, and are none.

ml_program.global private @weights(dense_resource<weights> : tensor<3xf32>) : tensor<3xf32>
ml_program.global private mutable @global_seed(dense<0> : tensor<i64>) : tensor<i64>

func.func @convolution(%x: tensor<11xf32> {some.name = "x"}) -> (tensor<9xf32> {jax.result_info = ""})
    attributes {torch.assume_strict_symbolic_shapes} {
  %zeros = arith.constant dense<0.0> : tensor<9xf32>
  %w = ml_program.global_load_const @weights : tensor<3xf32>
  %y = linalg.conv_1d ins(%x, %w : tensor<11xf32>, tensor<3xf32>) outs(%zeros : tensor<9xf32>)
      -> tensor<9xf32>
  return %y : tensor<9xf32>
}

func.func @slices(%x: tensor<4x6xf32>) -> tensor<4x9xf32> {
  %zero = arith.constant 0.0 : f32
  %right = tensor.extract_slice %x[0, 2] [4, 4] [1, 1] : tensor<4x6xf32> to tensor<4x4xf32>
  %p = softmax.softmax %right axis(1) : tensor<4x4xf32>
  %padded = tensor.pad %p low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<4x4xf32> to tensor<4x5xf32>
  %y = tensor.concat dim(1) %padded, %right : (tensor<4x5xf32>, tensor<4x4xf32>) -> tensor<4x9xf32>
  return %y : tensor<4x9xf32>
}

func.func @embedding(%table: tensor<?x?xf32>, %ids: tensor<5xi32>) -> tensor<5x?xf32> {
  %c1 = arith.constant 1 : index
  %width = tensor.dim %table, %c1 : tensor<?x?xf32>
  %empty = tensor.empty(%width) : tensor<5x?xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<5xi32>) outs(%empty : tensor<5x?xf32>) {
  ^bb0(%id: i32, %unused: f32):
    %row = arith.index_cast %id : i32 to index
    %j = linalg.index 1 : index
    %element = tensor.extract %table[%row, %j] : tensor<?x?xf32>
    linalg.yield %element : f32
  } -> tensor<5x?xf32>
  return %y : tensor<5x?xf32>
}

func.func @reshape(%x: tensor<?x?xf32>, %rows: index, %columns: index) -> tensor<?x?xf32> {
  %shape = tensor.from_elements %rows, %columns : tensor<2xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?x?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  %p = softmax.softmax %y axis(1) : tensor<?x?xf32>
  return %p : tensor<?x?xf32>
}

func.func @flattened_result(%x: tensor<?x?x?xf32>) -> tensor<?x?xf32> {
  %p = softmax.softmax %x axis(2) : tensor<?x?x?xf32>
  %y = tensor.collapse_shape %p [[0], [1, 2]] : tensor<?x?x?xf32> into tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @tosa_broadcast(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %sum = tosa.add %x, %y : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %sum : tensor<?x?xf32>
}

// 1, 2 and 4.
{-# dialect_resources: {builtin: {weights: "0x040000000000803F0000004000008040"}} #-}
