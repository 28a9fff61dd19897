// The product of two squares of twos, one of side n and one as long as x.

!square = tensor<?x?xf32>

func.func private @multiply(%side: index, %start: tensor<f32>) -> tensor<f32> {
  %two = arith.constant 2.0 : f32
  %empty = tensor.empty(%side, %side) : !square
  %twos = linalg.fill ins(%two : f32) outs(%empty : !square) -> !square
  %y = linalg.reduce {arith.mulf} ins(%twos : !square) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %y : tensor<f32>
}

func.func @square(%n: index, %x: tensor<?xf32>) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %one = arith.constant dense<1.0> : tensor<f32>
  %first = call @multiply(%n, %one) : (index, tensor<f32>) -> tensor<f32>
  %both = call @multiply(%length, %first) : (index, tensor<f32>) -> tensor<f32>
  return %both : tensor<f32>
}
