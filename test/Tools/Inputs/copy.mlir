// Functions that give their argument back, to show what softmax-run reads and writes.

func.func @f32(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  return %x : tensor<?x?xf32>
}

func.func @two(%x: tensor<2x3xf32>, %n: tensor<4xi64>) -> (tensor<2x3xf32>, tensor<4xi64>) {
  return %x, %n : tensor<2x3xf32>, tensor<4xi64>
}
